import type { Publisher } from '../kafka/publisher.js';
import type { OutgoingRecord } from '../kafka/record.js';
import { batched } from '../mongo/batcher.js';

/** Sends single records in shared batches. A topic or partition that does not exist fails only its own records. */
export function sharedSends(publisher: Publisher): (topic: string, record: OutgoingRecord) => Promise<void> {
  const send = batched(async (items: { topic: string; record: OutgoingRecord }[]) => {
    const failures = new Map<object, { error: unknown }>();
    for (const group of Map.groupBy(items, ({ topic, record }) => `${record.partition} ${topic}`).values()) {
      await publisher
        .send(
          group[0]!.topic,
          group.map(({ record }) => record),
        )
        .catch((error: unknown) => {
          for (const item of group) failures.set(item, { error });
        });
    }
    return items.map((item) => failures.get(item));
  });
  return async (topic, record) => {
    const failure = await send({ topic, record });
    if (failure) throw failure.error;
  };
}
