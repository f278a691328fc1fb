import { catchUpLease } from '../../consumer/catch-up.js';
import { DueWorkStore } from '../../consumer/due-work.js';
import { generationName, RETIRED_KEPT_MS, type Control } from '../../rows/generation.js';
import type { ProjectorContext } from '../builder.js';
import { findingsIn } from '../reconciling/findings.js';
import { consumerOf } from '../folding/parking.js';

/** Removes all that belonged to generations which no gateway can still be reading. */
export async function removeRetired(
  { board, brokers }: ProjectorContext,
  name: string,
  control: Control,
): Promise<void> {
  for (const { generation, at } of control.retired) {
    // The distance counts in both directions, since a clock that was ahead may have set `at`.
    if (Math.abs(board.clock.earliest() - at) < RETIRED_KEPT_MS) continue;
    const retiredName = generationName(name, generation);
    const consumer = consumerOf(retiredName);
    const database = await board.database.native();
    for (const collection of await database.listCollections({}, { nameOnly: true }).toArray()) {
      if (collection.name.endsWith(`.${retiredName}`)) await database.dropCollection(collection.name);
    }
    await new DueWorkStore(board.database, consumer).clearAll();
    await catchUpLease(board.database, consumer).remove();
    await (await findingsIn(board.database)()).deleteMany({ copy: retiredName });
    await board.removeProgress(retiredName);
    if ((await brokers.groups()).includes(consumer)) await brokers.deleteGroups([consumer]);
    await board.changeControl(name, (now) => ({
      ...now!,
      retired: now!.retired.filter((retired) => retired.generation !== generation),
    }));
  }
}
