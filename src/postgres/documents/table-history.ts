import type { History, HistoryPage } from '../../consumer/source.js';
import { pause } from '../../concurrency/retry.js';
import type { Capture } from '../capture/capture.js';
import type { Change } from '../capture/change.js';
import { readPage, sqlName, STAMP } from '../capture/read-tables.js';
import { readCheckpoints } from '../commands/command-tables.js';
import type { Table } from '../tables/table.js';

const PAGE = 1000;
const WAIT_MS = 250;

interface Cursor {
  /** Where the database stood when the reading began. */
  readonly lsn: number;
  readonly snapshot: string;
  /** The index of a table; or, after the last, the commands' checkpoints. */
  readonly step: number;
  readonly after: (string | null)[] | null;
}

type Page = HistoryPage<Change[]>;

async function* readFrom(capture: Capture, tables: readonly Table[], from: Cursor): AsyncGenerator<Page, void> {
  const { source, database } = capture;
  let cursor = from;
  while (cursor.step < tables.length) {
    const table = tables[cursor.step]!;
    const { changes, next } = await readPage(database.query, table, cursor.after, PAGE);
    cursor = { ...cursor, step: cursor.step + (next ? 0 : 1), after: next };
    const sweep: Change[] = next ? [] : [{ kind: 'sweep', tables: [table], lsn: cursor.lsn }];
    yield { batches: () => [[changes, sweep]], cursor, entries: changes.length };
  }
  if (source.existing) return;
  for (;;) {
    const checkpoints = await readCheckpoints(database.query, source, cursor.snapshot, cursor.after?.[0] ?? '', PAGE);
    if (checkpoints.length === 0) return;
    cursor = { ...cursor, after: [checkpoints.at(-1)!.streamId] };
    yield {
      batches: () => [[checkpoints.map((checkpoint) => ({ kind: 'checkpoint', source, ...checkpoint }))]],
      cursor,
      entries: 0,
    };
  }
}

/**
 * The tables themselves, for a generation that is new or whose records Kafka has dropped. Give children before parents.
 */
export function tableHistory(
  capture: Capture,
  tables: readonly Table[],
  hasWatermark: () => boolean,
): History<Change[]> {
  const { query } = capture.database;
  return {
    async size() {
      await capture.prepared();
      const text = 'SELECT sum(greatest(reltuples, 0))::float8 AS size FROM pg_class WHERE oid = ANY($1::regclass[])';
      return (await query<{ size: number }>(text, [tables.map(sqlName)]))[0]!.size;
    },

    async *read(saved) {
      await capture.prepared();
      if (saved) return yield* readFrom(capture, tables, saved as Cursor);
      // A connector that has not started will send every row in its snapshot, so there is no need to read them. That
      // does not hold after an earlier connector, whose last watermark would make the empty generation look up to date.
      if (!capture.source.existing && !(await capture.slot()) && !hasWatermark()) return;
      // The capture must start first, or a change made after the tables are read would be missed by both.
      while (!(await capture.slot()) || (await capture.unpublished()).some((table) => tables.includes(table))) {
        await pause(WAIT_MS);
        yield { batches: () => [], cursor: null, entries: 0 };
      }
      const [start] = await query<{ lsn: number; snapshot: string }>(`SELECT ${STAMP}`);
      yield* readFrom(capture, tables, { ...start!, step: 0, after: null });
    },
  };
}
