import mongoose, { type mongo } from 'mongoose';
import type { Database } from '../../mongo/cluster.js';

/**
 * - `changed`: the row is not what a new fold gives.
 * - `missing`: the log calls for a row, or for events in it, that is not there.
 * - `orphan`: nothing in the log is behind the row.
 * - `audit`: a new fold gives the same row, and the projection's audit disagrees with both.
 */
export type FindingKind = 'changed' | 'missing' | 'orphan' | 'audit';

/** A row that disagrees with its source. */
export interface Finding {
  readonly key: string;
  readonly kind: FindingKind;
  /** Paths within the row, such as `lines[0].currentLimit`. */
  readonly fields: readonly string[];
}

export interface StoredFinding extends Finding {
  readonly _id: string;
  /** The generation, by `generationName`. `copy` is the stored name. */
  readonly copy: string;
  readonly since: Date;
  readonly seenAt: Date;
}

const schema = new mongoose.Schema({ _id: String, copy: String, key: String, seenAt: Date }).index({
  copy: 1,
  seenAt: 1,
});

export function findingsIn(database: Database): () => Promise<mongo.Collection<StoredFinding>> {
  return database.collection('findings', schema);
}

export interface Drift extends Finding {
  /** Rewrites the row, and returns whether that fixed it. Undefined if folding again would not help. */
  readonly repair: (() => Promise<boolean>) | undefined;
}

/** A bounded piece of one pass over a generation. */
export interface Slice {
  /** Where the pass goes on. It is stored in MongoDB. */
  readonly cursor: unknown;
  readonly rows: number;
  readonly drifts: readonly Drift[];
  /** Rows that lack events which the generation may simply not have reached. What was known of them stands. */
  readonly undecided?: readonly string[];
  /** Asks for a pause before the next slice, which does not count as work. */
  readonly waitMs?: number;
}
