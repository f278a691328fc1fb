import { catchUpLease } from '../consumer/catch-up.js';
import { rejected } from '../errors.js';
import { consumerName } from '../model/topology.js';
import type { Module } from '../model/module.js';
import type { Database } from '../mongo/cluster.js';
import { topicOf } from '../outbox/cloud-event.js';
import { relayLease } from '../outbox/relay.js';
import { beginRebuild, codeOf, switchToNext } from '../projector/rebuilding/control.js';
import { boardIds } from '../rows/board.js';
import { RowStore } from '../rows/row-store.js';
import type { System } from './system.js';

/** Well over a relay's time between heartbeats. */
const RUNNING_MS = 5000;

/**
 * Starts a new epoch after the write databases went back to a backup. Kafka and the rows may be ahead of it, with
 * events that the log has lost and whose versions will be used again. So every consumer is made to read the log afresh,
 * and to go on in Kafka only from where that now ends. It is safe to run again.
 */
export async function startNewEpoch(system: System & { writeDatabase(module: Module): Database }): Promise<number> {
  const { modules, logs, builders, board } = system;
  const epochs: number[] = [];
  for (const [module, log] of logs) {
    const clock = await log.database.cluster.clock.known();
    const { renewedAt } = await relayLease(log).read();
    if (Math.abs(clock.latest() - (renewedAt?.getTime() ?? 0)) < RUNNING_MS) {
      throw rejected(
        'STILL_RUNNING',
        `A relay of ${module} ran a moment ago. Stop every process of the app, wait five seconds, and run this again.`,
      );
    }
    epochs.push((await log.open()).epoch);
  }
  for (const { model } of builders) epochs.push((await board.readControl(model.name))?.live.epoch ?? 1);
  const epoch = Math.max(1, ...epochs) + 1;

  for (const log of logs.values()) {
    await log.setEpoch(epoch);
    // The relay's resume token could bring the lost events back from the oplog. With none, it publishes the log again.
    await relayLease(log).remove();
  }
  const watermarks = modules.flatMap(({ aggregates }) =>
    aggregates.map(({ name }) => boardIds.watermark(topicOf(name))),
  );
  await (await board.documents()).deleteMany({ _id: { $in: watermarks } });
  for (const module of modules) {
    for (const { name } of module.reactions)
      await catchUpLease(system.writeDatabase(module), consumerName({ kind: 'reactor', name })).remove();
  }

  const logged = new Set(modules.flatMap(({ aggregates }) => aggregates.map(({ name }) => name)));
  for (const builder of builders) {
    // A builder would give a log's old epoch, which the log remembers from when it was opened.
    const followsLog = [...builder.aggregates, ...builder.model.follows].some((name) => logged.has(name));
    const code = codeOf(builder.model, followsLog ? epoch : await builder.epoch());
    const { live } = await board.changeControl(builder.model.name, (control) => {
      // Rows that do not come from a log are kept. They only take the new epoch, so that new consistency tokens match.
      if (control && builder.aggregates.length === 0)
        return { ...control, live: { ...control.live, epoch: code.epoch } };
      const begun = beginRebuild(control, code, board.clock.latest());
      return begun.next ? switchToNext({ ...begun, sequence: 0 }, board.clock.latest()) : begun;
    });
    // A projection of topics has checkpoints for upstream streams. They name versions that will now be reused, so they
    // go.
    await (
      await new RowStore(board.database, builder.model, live).checkpoints()
    ).deleteMany({ shares: { $exists: true } });
  }
  return epoch;
}
