import { isDeepStrictEqual } from 'node:util';
import type { Event, History, TopicRecord } from './history.js';
import { indexBy } from './index-by.js';
import { earliest, latest } from './timeline.js';

const nameOf = ({ stream, version }: Pick<Event, 'stream' | 'version'>): string => `${stream}@${version}`;

export function* unpublishedEvents({ log, records }: History): Iterable<string> {
  const [logged, published] = [indexBy(log, nameOf), indexBy(records, nameOf)];
  for (const name of logged.keys()) if (!published.has(name)) yield `${name} never reached Kafka`;
  for (const record of records) {
    const event = logged.get(nameOf(record))?.[0];
    if (event?.type !== record.type || !isDeepStrictEqual(event.data, record.data)) {
      yield `Kafka has a ${nameOf(record)} that the log does not`;
    }
    if (!record.stream.endsWith(`/${record.key}`)) yield `${nameOf(record)} has the key ${record.key}`;
  }
}

/** Added partitions move a stream to another partition, and between two partitions only the clock gives an order. */
function precedes(a: TopicRecord, b: TopicRecord, history: History): boolean {
  if (a.life !== b.life) return a.life < b.life;
  return a.partition === b.partition ? a.offset < b.offset : earliest(a.sentAt, history) <= latest(b.sentAt, history);
}

export function* recordsOutOfOrder(history: History): Iterable<string> {
  const { records } = history;
  const copies = indexBy(records, nameOf);
  for (const record of records) {
    const earlier = copies.get(nameOf({ stream: record.stream, version: record.version - 1 }));
    if (earlier && !earlier.some((copy) => precedes(copy, record, history))) {
      yield `${nameOf(record)} is in Kafka before any copy of version ${record.version - 1}`;
    }
  }
}
