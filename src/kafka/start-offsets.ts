import type { Brokers } from './brokers.js';

export interface TopicStart {
  readonly topic: string;
  /**
   * By partition, the offsets below which everything was read from somewhere else. If undefined, the topic is all there
   * is, and reading starts with the oldest record that it holds.
   */
  readonly floor: readonly number[] | undefined;
}

/** How many offsets of these partitions Kafka has dropped before the group read them. */
export async function droppedUnread(
  brokers: Brokers,
  group: string,
  topic: string,
  partitions: readonly number[],
): Promise<number> {
  const committed = await brokers.committed(group, topic);
  const offsetRanges = await brokers.offsetRanges(topic);
  return partitions
    .filter((partition) => committed[partition]! >= 0)
    .reduce((sum, partition) => sum + Math.max(0, offsetRanges[partition]!.low - committed[partition]!), 0);
}

/** Where a group goes on in each partition, or undefined if Kafka has dropped records that the group still needs. */
export async function startOffsets(
  brokers: Brokers,
  group: string,
  { topic, floor }: TopicStart,
): Promise<number[] | undefined> {
  const committed = await brokers.committed(group, topic);
  const offsetRanges = await brokers.offsetRanges(topic);
  const offsets = offsetRanges.map(({ low, high }, partition) => {
    const offset = committed[partition] ?? -1;
    return Math.max(offset <= high ? offset : -1, floor ? (floor[partition] ?? 0) : low);
  });
  const held = offsetRanges.every(
    ({ low, high }, partition) => low <= offsets[partition]! && offsets[partition]! <= high,
  );
  return held ? offsets : undefined;
}
