import mongoose from 'mongoose';

const { MongoBulkWriteError, MongoError, MongoServerError } = mongoose.mongo;

const NAMESPACE_EXISTS = 48;
const DUPLICATE_KEY = 11000;
const TRANSACTION_TOO_LARGE = 388;
const CHANGE_STREAM_FATAL = 280;
const CHANGE_STREAM_HISTORY_LOST = 286;

export function isMongoFailure(error: unknown): boolean {
  return error instanceof MongoError || error instanceof mongoose.Error;
}

/** What `awaitPrimary` throws. */
export class NoPrimaryError extends mongoose.Error {}

/**
 * True when a write certainly had no effect. The driver's own selection error does not show that, since it is also what
 * comes out when a write was sent, its server died, and the retry found no other.
 */
export function wasNeverSent(error: unknown): boolean {
  return error instanceof NoPrimaryError;
}

export function existsAlready(error: unknown): boolean {
  return error instanceof MongoServerError && error.code === NAMESPACE_EXISTS;
}

export function isDuplicateKey(error: unknown): boolean {
  return error instanceof MongoServerError && error.code === DUPLICATE_KEY;
}

export function isTooLargeForTransaction(error: unknown): boolean {
  return error instanceof MongoServerError && error.code === TRANSACTION_TOO_LARGE;
}

export function isHistoryLost(error: unknown): boolean {
  return (
    error instanceof MongoServerError &&
    (error.code === CHANGE_STREAM_HISTORY_LOST || error.code === CHANGE_STREAM_FATAL)
  );
}

/**
 * The positions in an unordered bulk write that a unique index refused; all the others are confirmed. Any other failure
 * is thrown again. That includes a write-concern error, which leaves every item unknown and hides duplicates.
 */
export function duplicatesIn(error: unknown): Set<number> {
  if (!(error instanceof MongoBulkWriteError) || error.result.getWriteConcernError()) throw error;
  const refused = [error.writeErrors].flat();
  if (refused.length === 0 || refused.some(({ code }) => code !== DUPLICATE_KEY)) throw error;
  return new Set(refused.map(({ index }) => index));
}
