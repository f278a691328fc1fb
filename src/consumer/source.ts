import type { TopicOptions } from '../kafka/brokers.js';
import type { IncomingRecord } from '../kafka/record.js';

export interface HistoryPage<Item> {
  /** Each call goes through the page's items anew. */
  readonly batches: () => Iterable<Item[]>;
  readonly cursor: unknown;
  readonly entries: number;
}

/** Everything that a source has ever said, kept somewhere that does not forget as Kafka does. */
export interface History<Item> {
  /** About how many entries there are, to show progress. */
  size(): Promise<number>;
  /** Reads on from a cursor that an earlier page gave, or from the start. Cursors are stored in MongoDB. */
  read(cursor: unknown): AsyncIterable<HistoryPage<Item>>;
}

/** A topic, and how to make items of its records. */
export interface Source<Item> {
  readonly topic: string;
  readonly topicOptions?: TopicOptions;
  /** Throws, naming the cause, for a record that is to become a dead letter. */
  decode(record: IncomingRecord): Item;
  /** If omitted, the topic is all there is, and a new consumer starts with its oldest record. */
  readonly history?: History<Item>;
}
