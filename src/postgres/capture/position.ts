/** A change in the write-ahead log. `lastCommit` is the LSN of the commit that the connector sent before this one. */
interface Logged {
  readonly kind: 'log';
  readonly lsn: number;
  readonly txId?: number;
  readonly lastCommit?: number;
}

/**
 * A query of Tidemark's own. `snapshot` is `pg_current_snapshot()`, and `lsn` the log's end just after it was taken.
 */
export interface Read {
  readonly kind: 'read';
  readonly lsn: number;
  readonly snapshot: string;
}

/** Where a version of a row comes from. */
export type Stamp = Logged | Read | { readonly kind: 'snapshot'; readonly lsn: number };

/**
 * The newest change that one row has seen, used to drop repeats. LSNs can go backwards from one transaction to the
 * next, but the row's lock keeps them rising for that row.
 *
 * A query or a snapshot cannot be ordered by LSN alone: a transaction that was open at the time has lower LSNs, yet is
 * not in the result. So each kind of stamp has its own fields, and transaction ids decide between them.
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
  // Skip a change that a query has already seen. With no transaction id we cannot tell, and applying it converges.
  if (readLsn !== undefined && change.txId !== undefined && sees({ lsn: readLsn, snapshot: readSnapshot! }, change)) {
    return false;
  }
  // An insert is logged before it waits for a lock on its key, so its LSN can be lower than that of the delete that it
  // waited for. `lastCommit` shows that it came later.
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
