import type { TopicOptions } from '../kafka/brokers.js';
import type { IncomingRecord } from '../kafka/record.js';

/** So many entries of a history, and where to go on after them. */
export interface Stretch {
  readonly cursor: unknown;
  readonly entries: number;
}

export interface HistoryPage<Item> extends Stretch {
  /** The items, made as they are asked for, from about so many entries at a time. */
  readonly batches: (entries: number) => Iterable<Item[]>;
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
