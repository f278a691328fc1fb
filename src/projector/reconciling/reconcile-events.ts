import { WHOLE_ROW } from '../../data/differences.js';
import { keysOf, readEventFor } from '../../domain/fold.js';
import type { Projection } from '../../model/projection.js';
import { eventsOf, type LogDocument } from '../../outbox/log-document.js';
import { replayFrom, scan, type LogOf, type ScanCursor } from '../../outbox/replay.js';
import { checkpointKeyOf } from '../../rows/documents.js';
import type { RowStore } from '../../rows/row-store.js';
import type { Target } from '../builder.js';
import { compareRows } from './compare-rows.js';
import type { Drift, Slice } from './findings.js';
import { ShortStreams } from './short-streams.js';
import { SETTLE_MS } from './suspects.js';

const ROWS_PER_SLICE = 200;
const GATHERED_ROWS_PER_SLICE = 25;
const DOCUMENTS_PER_SLICE = 500;

/**
 * A pass first walks the rows, which finds changed ones and orphans, and then each log, which finds what is missing.
 */
type Cursor = { readonly afterRow: string } | { readonly aggregate: string; readonly from: ScanCursor };

export interface EventCheck {
  readonly projection: Projection;
  readonly target: Target;
  readonly logOf: LogOf;
  /** Applies the rest of a stream's events, and returns whether it got to the end. */
  readonly catchUp: (stream: string) => Promise<boolean>;
}

/** The ids of a generation's rows in order, a page at a time. */
export async function* rowIds(store: RowStore, after: string, limit: number): AsyncGenerator<string[]> {
  for (;;) {
    const options = { projection: { _id: 1 }, sort: { _id: 1 as const }, limit, batchSize: limit };
    const ids = (await (await store.rows()).find({ _id: { $gt: after } }, options).toArray()).map(({ _id }) => _id);
    if (ids.length === 0) return;
    yield ids;
    after = ids.at(-1)!;
  }
}

/** The gathered rows that these documents touch and that are not there. */
async function absentRows({ projection, target }: EventCheck, documents: readonly LogDocument[]): Promise<string[]> {
  const keys = documents.flatMap(eventsOf).flatMap((raw) => {
    try {
      return keysOf(projection, readEventFor(projection, raw));
    } catch {
      return []; // Such an event parks its stream, and is reported that way.
    }
  });
  const absent = new Set(keys);
  const present = (await target.store.rows()).find(
    { _id: { $in: [...absent] } },
    { projection: { _id: 1 }, batchSize: absent.size + 1 },
  );
  for await (const { _id } of present) absent.delete(_id);
  return [...absent];
}

export async function* reconcileEvents(check: EventCheck, saved: unknown): AsyncGenerator<Slice> {
  const { projection, target, logOf } = check;
  const compare = (keys: string[]): Promise<Drift[]> => compareRows(projection, target.store, replayFrom(logOf), keys);
  let cursor = (saved ?? { afterRow: '' }) as Cursor;

  if ('afterRow' in cursor) {
    const limit = projection.gathers ? GATHERED_ROWS_PER_SLICE : ROWS_PER_SLICE;
    for await (const ids of rowIds(target.store, cursor.afterRow, limit)) {
      yield { cursor: { afterRow: ids.at(-1)! }, rows: ids.length, drifts: await compare(ids) };
    }
  }

  const streams = new ShortStreams(target);
  async function findShort(documents: readonly LogDocument[]): Promise<Pick<Slice, 'drifts' | 'undecided'>> {
    const { short, givenUp } = await streams.check(documents);
    const drifts = short.map((stream): Drift => {
      const repair = (): Promise<boolean> => check.catchUp(stream);
      return { key: checkpointKeyOf(projection, stream), kind: 'missing', fields: [WHOLE_ROW], repair };
    });
    return { drifts, undecided: givenUp.map((stream) => checkpointKeyOf(projection, stream)) };
  }

  const resumed = 'aggregate' in cursor ? cursor : undefined;
  for (const aggregate of projection.follows.slice(resumed ? projection.follows.indexOf(resumed.aggregate) : 0)) {
    const from = aggregate === resumed?.aggregate ? resumed.from : undefined;
    for await (const page of scan(logOf(aggregate), aggregate, from, DOCUMENTS_PER_SLICE)) {
      const { documents } = page;
      const absent = projection.gathers ? await compare(await absentRows(check, documents)) : [];
      cursor = { aggregate, from: page.cursor };
      const { drifts, undecided } = await findShort(documents);
      yield { cursor, rows: 0, drifts: [...absent, ...drifts], undecided };
    }
  }
  while (streams.undecided) yield { cursor, rows: 0, ...(await findShort([])), waitMs: SETTLE_MS };
}
