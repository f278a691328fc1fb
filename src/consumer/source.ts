import type { TopicOptions } from '../kafka/brokers.js';
import type { IncomingRecord } from '../kafka/record.js';

/** A number of history entries, and the cursor that follows them. */
export interface Stretch {
  readonly cursor: unknown;
  readonly entries: number;
}

export interface HistoryPage<Item> extends Stretch {
  /** Decodes the page lazily, about `entries` entries at a time. */
  readonly batches: (entries: number) => Iterable<Item[]>;
}

/** All of a source's items, from a store that keeps them after Kafka's retention has passed. */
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
