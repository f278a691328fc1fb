import type { History, Row } from './history.js';

const show = (row: Row | null): string => (row ? `${row.revision} (version ${row.version})` : 'null');

/** The same revision may come again, as it does after a reconnect. No row of these projections is ever removed. */
function mayFollow(before: Row | null, row: Row | null): boolean {
  if (!before || !row) return !before;
  return row.version === before.version
    ? row.revision >= before.revision
    : row.version > before.version && row.revision > before.revision;
}

export function* backwardRevisions({ subscribers }: History): Iterable<string> {
  for (const { projection, id, saw } of subscribers) {
    for (const [index, { row }] of saw.slice(1).entries()) {
      const before = saw[index]!.row;
      if (!mayFollow(before, row)) yield `${projection}/${id} went from ${show(before)} to ${show(row)}`;
    }
  }
}

export function* subscribersLeftBehind({ subscribers, rows }: Pick<History, 'subscribers' | 'rows'>): Iterable<string> {
  for (const { projection, id, saw } of subscribers) {
    const [last, newest] = [saw.at(-1)?.row?.revision, rows[projection][id]?.revision];
    if (last !== newest) yield `a subscriber to ${projection}/${id} ended on ${last ?? 'nothing'}, not on ${newest}`;
  }
}
