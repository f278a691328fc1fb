import { isDeepStrictEqual } from 'node:util';
import type { mongo } from 'mongoose';
import { transactionOn } from '../mongo/cluster.js';
import { duplicatesIn, isTooLargeForTransaction } from '../mongo/failures.js';
import { findAll } from '../mongo/find-all.js';

/**
 * Replacing by `_id` alone inside a transaction costs MongoDB a third as much as a guarded replacement outside one.
 * From this many replacements on, the saving pays for the extra round trips of checking the guards separately.
 */
const MANY_REPLACEMENTS = 32;

/**
 * A compare-and-set: write `after` only if `before` (or, if that is undefined, no document) is still what is stored.
 */
export interface GuardedWrite<Stored> {
  readonly before: Stored | undefined;
  readonly after: Stored;
}

class Overtaken extends Error {}

/** A filter that matches nothing raises no error, so the matches are counted. */
async function writeAll<Stored extends { _id: string }>(
  collection: mongo.Collection<Stored>,
  writes: readonly GuardedWrite<Stored>[],
  filterFor: (before: Stored) => object,
  session?: mongo.ClientSession,
): Promise<void> {
  // An ordered bulk write makes a round trip for each run of one kind, so the inserts go together.
  const operations = [
    ...writes.flatMap(({ before, after }) =>
      before ? { replaceOne: { filter: filterFor(before), replacement: after } } : [],
    ),
    ...writes.flatMap(({ before, after }) => (before ? [] : { insertOne: { document: after } })),
  ] as mongo.AnyBulkWriteOperation<Stored>[];
  const written = await collection.bulkWrite(operations, { ordered: session !== undefined, session }).then(
    ({ insertedCount, matchedCount }) => insertedCount + matchedCount,
    (error: unknown) => -duplicatesIn(error).size,
  );
  if (written !== writes.length) throw new Overtaken();
}

/**
 * Checks the guards with one read, then writes by id. If a document changes in between, MongoDB reports a write
 * conflict and the transaction runs again.
 */
async function checkThenWrite<Stored extends { _id: string }>(
  collection: mongo.Collection<Stored>,
  guard: keyof Stored,
  writes: readonly GuardedWrite<Stored>[],
  session: mongo.ClientSession,
): Promise<void> {
  const expected = new Map(writes.flatMap(({ before }) => (before ? [[before._id, before[guard] ?? null]] : [])));
  const filter = { _id: { $in: [...expected.keys()] } } as mongo.Filter<Stored>;
  const options = { session, projection: { [guard]: 1 }, batchSize: expected.size + 1 };
  const found = await findAll(collection, filter, options);
  const unchanged = found.filter((now) => isDeepStrictEqual(now[guard] ?? null, expected.get(now._id)));
  if (unchanged.length !== expected.size) throw new Overtaken();
  await writeAll(collection, writes, ({ _id }) => ({ _id }), session);
}

/**
 * Writes each document whose `guard` field is unchanged, and throws `Overtaken` if any has changed. Without a `session`
 * this is not atomic: the writes whose guards hold are made even if others fail.
 */
export async function writeGuarded<Stored extends { _id: string }>(
  collection: mongo.Collection<Stored>,
  guard: keyof Stored,
  writes: readonly GuardedWrite<Stored>[],
  session?: mongo.ClientSession,
): Promise<void> {
  if (writes.length === 0) return;
  if (writes.filter(({ before }) => before).length >= MANY_REPLACEMENTS) {
    if (session) return checkThenWrite(collection, guard, writes, session);
    try {
      return await transactionOn(collection.db, (own) => checkThenWrite(collection, guard, writes, own));
    } catch (error) {
      if (!(error instanceof Overtaken) && !isTooLargeForTransaction(error)) throw error;
    }
  }
  await writeAll(
    collection,
    writes,
    (before) => ({ _id: before._id, [guard]: { $eq: before[guard] ?? null } }),
    session,
  );
}

/** False if a `writeGuarded` within the work found that another writer had got there first. */
export function unlessOvertaken(work: Promise<void>): Promise<boolean> {
  return work.then(
    () => true,
    (error: unknown) => {
      if (error instanceof Overtaken) return false;
      throw error;
    },
  );
}
