import type { mongo } from 'mongoose';
import type { Database } from './cluster.js';

const MAX_AWAIT_MS = 1000;
const MAX_BATCH = 2000;

/** Where a change stream begins. It is always explicit, because `watch()` itself opens nothing until it is read. */
export type ResumeToken =
  { readonly startAfter: mongo.ResumeToken } | { readonly startAtOperationTime: mongo.Timestamp };

export interface ChangeBatch<Change> {
  /** Empty when nothing has changed for a second. */
  readonly changes: Change[];
  /** Where to go on after this batch. It moves on a quiet database too, so it does not age out of the oplog. */
  readonly resumeToken: ResumeToken;
}

/**
 * A starting point for a change stream, such that every write is either seen by a later majority read or in the stream.
 */
export async function resumeTokenNow(database: Database): Promise<{ startAtOperationTime: mongo.Timestamp }> {
  const native = await database.native();
  return native.client.withSession(async (session) => {
    await native.collection('leases').findOne({}, { session });
    return { startAtOperationTime: session.operationTime! };
  });
}

/**
 * Follows a database's majority-committed changes, in the batches in which they arrive, until the signal aborts. `only`
 * names a single collection to watch, which spares MongoDB unpacking batched writes to the others just to skip them.
 */
export async function* followChanges<Change extends mongo.Document>(
  database: Database,
  pipeline: mongo.Document[],
  from: ResumeToken,
  signal: AbortSignal,
  only?: string,
): AsyncGenerator<ChangeBatch<Change>> {
  const options = { ...from, maxAwaitTimeMS: MAX_AWAIT_MS, batchSize: MAX_BATCH };
  const native = await database.native();
  const stream = (only === undefined ? native : native.collection(only)).watch<mongo.Document, Change>(
    pipeline,
    options,
  );
  const close = (): void => void stream.close().catch(() => undefined);
  signal.addEventListener('abort', close);
  try {
    while (!signal.aborted) {
      const changes: Change[] = [];
      for (let change = await stream.tryNext(); change; change = await stream.tryNext()) {
        changes.push(change);
        if (stream.bufferedCount() === 0) break;
      }
      yield { changes, resumeToken: stream.resumeToken ? { startAfter: stream.resumeToken } : from };
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    signal.removeEventListener('abort', close);
    close();
  }
}
