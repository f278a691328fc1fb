import type { mongo } from 'mongoose';
import { recordKey } from '../../consumer/dead-letters.js';
import type { IncomingRecord } from '../../kafka/record.js';
import type { RawEvent } from '../../model/events.js';
import type { Origin } from '../../consistency/origin.js';
import type { Projection } from '../../model/projection.js';
import { backoff, pause } from '../../concurrency/retry.js';
import type { RowDocument } from '../../rows/documents.js';
import { unlessOvertaken, writeGuarded } from '../../rows/guarded-write.js';
import { findByIds } from '../../rows/row-store.js';
import { rowWriter } from '../../rows/row-write.js';
import type { Target } from '../builder.js';
import { foldSteps, type Stop } from './fold-batch.js';
import { TopicCheckpoints, type TopicCheckpoint } from './topic-checkpoints.js';

/** A record with its event and the rows that it touches, or with the reason why it has none. */
export interface TopicItem {
  readonly record: IncomingRecord;
  readonly origin: Origin | undefined;
  readonly read: { readonly event: RawEvent; readonly keys: readonly string[] } | { readonly error: unknown };
}

async function readCheckpoints(
  collection: mongo.Collection<TopicCheckpoint>,
  items: readonly TopicItem[],
): Promise<TopicCheckpoints> {
  const stored = await findByIds(collection, TopicCheckpoints.idsFor(items));
  const checkpoints = new TopicCheckpoints(stored);
  const repeats = items.map(({ record }) => record).filter((record) => checkpoints.isRepeat(record));
  for (const [id, checkpoint] of await findByIds(collection, TopicCheckpoints.skippedIds(repeats)))
    stored.set(id, checkpoint);
  return checkpoints;
}

/**
 * Folds each record into the rows once, in one transaction with the partitions' checkpoints. A record that cannot be
 * folded is skipped and returned, to become a dead letter. The skip is stored, so a redrive can still fold it once.
 */
export async function applyRecords(
  projection: Projection,
  target: Target,
  items: readonly TopicItem[],
  signal: AbortSignal,
): Promise<Map<TopicItem, unknown>> {
  const { store } = target;
  const rowsIn = await store.rows();
  const checkpointsIn = (await store.checkpoints()) as unknown as mongo.Collection<TopicCheckpoint>;
  const stops = new Map<string, Stop>();
  const causeOf = ({ record, read }: TopicItem): { error: unknown } | undefined =>
    'error' in read ? read : stops.size > 0 ? stops.get(recordKey(record)) : undefined;

  for (let conflicts = 0; ;) {
    const checkpoints = await readCheckpoints(checkpointsIn, items);
    const failures = new Map<TopicItem, unknown>();
    const steps = items.flatMap((item) => {
      const { record, origin, read } = item;
      const repeat = checkpoints.isRepeat(record);
      if (repeat && !checkpoints.isOwed(record)) return [];
      const failure = causeOf(item);
      if (!repeat) checkpoints.pass(record);
      if (failure ? !repeat : repeat) checkpoints.setOwed(record, failure !== undefined);
      if (failure) failures.set(item, failure.error);
      if (failure || 'error' in read) return [];
      // A restore reuses version numbers, so an event from another epoch must not advance its stream's checkpoint.
      if (origin?.epoch === store.generation.epoch) checkpoints.arrive(origin);
      // Each record is treated as a stream of its own, so that one which fails blocks no other.
      return { stream: recordKey(record), raw: read.event, ...read };
    });

    const stored: Map<string, RowDocument> = await store.readRows([...new Set(steps.flatMap(({ keys }) => keys))]);
    const rows = foldSteps(projection, steps, stored, stops);
    if (!rows) continue;
    if (checkpoints.writes().length === 0) return failures;

    await target.writable(signal);
    const write = rowWriter(store);
    const transaction = store.database.transaction(async (session) => {
      await writeGuarded(checkpointsIn, 'writes', checkpoints.writes(), session);
      await writeGuarded(
        rowsIn,
        'revision',
        [...rows].map(([key, row]) => write(key, stored.get(key), row)),
        session,
      );
    });
    if (await unlessOvertaken(transaction)) return failures;
    await pause(backoff(conflicts++, 1, 50));
  }
}
