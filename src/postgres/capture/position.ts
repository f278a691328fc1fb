/** A change in the write-ahead log. `lastCommit` is the LSN of the commit that the connector sent before this one. */
interface Logged {
  readonly kind: 'log';
  readonly lsn: number;
  readonly txId?: number;
  readonly lastCommit?: number;
}

/** A query of Tidemark's own. `snapshot` is `pg_current_snapshot()`, and `lsn` the log's end just after it was taken. */
export interface Read {
  readonly kind: 'read';
  readonly lsn: number;
  readonly snapshot: string;
}

/** Where a version of a row comes from. */
export type Stamp = Logged | Read | { readonly kind: 'snapshot'; readonly lsn: number };

/**
 * What one row has seen. LSNs go backwards between transactions, but a row's lock keeps them rising for that row.
 *
 * A query or a snapshot cannot simply take a place among those LSNs: a transaction that was open at the time has lower
 * ones, and is not in the result. So each kind keeps its own place, and transaction ids decide between them.
 */
export interface Position {
  readonly lsn?: number;
  readonly txId?: number;
  readonly snapshotLsn?: number;
  readonly readLsn?: number;
  readonly readSnapshot?: string;
}

const XID_RANGE = 2 ** 32;
/** Transaction ids wrap around, so one that is further ahead of a snapshot than this is in fact long past. */
const XIDS_AHEAD = 2 ** 24;

function wasOpen(txId: number, snapshot: string): boolean {
  const [, next = '', open = ''] = snapshot.split(':');
  const ahead = (xid: string): number => (((txId - Number(xid)) % XID_RANGE) + XID_RANGE) % XID_RANGE;
  return ahead(next) < XIDS_AHEAD || (open !== '' && open.split(',').some((xid) => ahead(xid) === 0));
}

/** Whether a query's result holds this change. */
export function sees(read: Omit<Read, 'kind'>, { lsn = 0, txId }: Pick<Position, 'lsn' | 'txId'>): boolean {
  return lsn < read.lsn && (txId === undefined || !wasOpen(txId, read.snapshot));
}

export function newestLsn({ lsn = 0, snapshotLsn = 0, readLsn = 0 }: Position): number {
  return Math.max(lsn, snapshotLsn, readLsn);
}

function isNewInLog({ lsn = 0, txId, readLsn, readSnapshot }: Position, change: Logged): boolean {
  // With no transaction id, a change below the query's LSN may or may not be in its result. Applying it converges.
  if (readLsn !== undefined && change.txId !== undefined && sees({ lsn: readLsn, snapshot: readSnapshot! }, change)) {
    return false;
  }
  // An insert is logged before it waits for its key, so it can lie below the delete that it waited for.
  return change.lsn > lsn || (change.txId !== txId && (change.lastCommit ?? 0) > lsn);
}

/** The position after a change, or undefined if the row has already seen that change or a later one. */
export function advance(position: Position, stamp: Stamp): Position | undefined {
  switch (stamp.kind) {
    case 'log':
      return isNewInLog(position, stamp)
        ? Object.assign({}, position, { lsn: stamp.lsn, txId: stamp.txId })
        : undefined;
    case 'snapshot':
      return stamp.lsn > newestLsn(position) ? { ...position, snapshotLsn: stamp.lsn } : undefined;
    case 'read':
      return stamp.lsn >= newestLsn(position) && sees(stamp, position)
        ? { ...position, readLsn: stamp.lsn, readSnapshot: stamp.snapshot }
        : undefined;
  }
}
