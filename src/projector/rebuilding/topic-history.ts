import type { mongo } from 'mongoose';
import type { Brokers } from '../../kafka/brokers.js';
import { rejected, type TidemarkError } from '../../errors.js';
import { findByIds, type RowStore } from '../../rows/row-store.js';
import { consumerOf } from '../folding/parking.js';
import { partitionId, type TopicCheckpoint } from '../folding/topic-checkpoints.js';

function historyLost(topic: string, projection: string): TidemarkError {
  return rejected(
    'HISTORY_LOST',
    `Kafka no longer holds every record of ${topic}, so a new generation of ${projection} would lack what those had added. To start over from the records that are left, give the projection a new name.`,
  );
}

/** Throws if the topic has been trimmed or compacted, or was made again after the live generation had read from it. */
export async function checkHistory(brokers: Brokers, topic: string, live: RowStore): Promise<void> {
  await brokers.ensureTopic(topic);
  const ids = (await brokers.offsetRanges(topic)).map((_, partition) => partitionId({ topic, partition }));
  const checkpoints = await findByIds((await live.checkpoints()) as unknown as mongo.Collection<TopicCheckpoint>, ids);
  // Read after the checkpoints, which move all the time.
  const lost = (await brokers.offsetRanges(topic)).some(({ low, high }, partition) => {
    const { version = 0, remade = false } = checkpoints.get(partitionId({ topic, partition })) ?? {};
    return low > 0 || remade || version > high;
  });
  if (lost || (await brokers.isCompacted(topic))) throw historyLost(topic, live.model.name);
}

/** Throws if Kafka has dropped records since the rebuild began, before its generation had read them. */
export async function checkUnread(brokers: Brokers, topic: string, next: RowStore): Promise<void> {
  const committed = await brokers.committed(consumerOf(next.name), topic);
  const offsetRanges = await brokers.offsetRanges(topic);
  if (offsetRanges.some(({ low }, partition) => low > Math.max(0, committed[partition] ?? 0))) {
    throw historyLost(topic, next.model.name);
  }
}
