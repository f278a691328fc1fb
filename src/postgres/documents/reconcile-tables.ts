import { differences, WHOLE_ROW } from '../../data/differences.js';
import type { Target } from '../../projector/builder.js';
import type { Drift, Finding, Slice } from '../../projector/reconciling/findings.js';
import { rowIds } from '../../projector/reconciling/reconcile-events.js';
import { SETTLE_MS, Suspects, type Suspicion } from '../../projector/reconciling/suspects.js';
import { readMatching, readPage } from '../capture/read-tables.js';
import type { Query } from '../database.js';
import type { Table } from '../tables/table.js';
import { assembler, documentId, rootNodeId } from './assemble.js';
import { nodeId, nodeOf, type Node } from './node.js';
import { documentKey } from './park-rows.js';
import { tablesOf, type Place, type TableProjection } from './table-projection.js';
import type { TableWriter } from './table-writer.js';

const ROWS_PER_SLICE = 200;
const MAX_SUSPECTS = 10_000;
/** How long `asOf` is waited for. An existing connector may confirm its slot only once a minute. */
const PATIENCE_MS = { own: 30_000, existing: 150_000 };

/** A pass first walks the documents, and then the root table, which finds those that are missing. */
type Cursor = { readonly afterRow: string } | { readonly afterKey: (string | null)[] | null };

export interface TableCheck {
  readonly projection: TableProjection;
  readonly target: Target;
  readonly writer: TableWriter;
  readonly queryFor: (table: Table) => Query;
  readonly signal: AbortSignal;
}

/** A document that differed from PostgreSQL when it was read, at `dueAt`. */
interface Suspect extends Finding, Suspicion {
  readonly revision: string | undefined;
}

/** The rows at a place that hang from these keys, and all below them, from PostgreSQL. */
async function readTrees(check: TableCheck, place: Place, keys: readonly string[]): Promise<Node[]> {
  if (keys.length === 0) return [];
  const { table, parent, by, children } = place;
  const { changes } = await readMatching(check.queryFor(table), table, parent ? by : table.key, keys);
  const own = changes.map(({ key }) => key);
  let nodes = changes.map(({ key, cells }) => nodeOf(place, key, cells));
  for (const child of children) nodes = nodes.concat(await readTrees(check, child, own));
  return nodes;
}

function readTruth(check: TableCheck, ids: readonly string[]): Promise<Node[]> {
  const { root } = check.projection;
  const keys = ids.flatMap((id) => rootNodeId(root, id)?.slice(nodeId(root, '').length) ?? []);
  return readTrees(check, root, keys);
}

async function compare(check: TableCheck, ids: readonly string[]): Promise<Suspect[]> {
  const { root } = check.projection;
  const stored = await check.target.store.readRows(ids);
  const assemble = assembler(root, await readTruth(check, ids));
  const dueAt = check.target.store.database.cluster.clock.latest();
  return ids.flatMap((key) => {
    const [document, expected] = [stored.get(key), assemble(rootNodeId(root, key) ?? '')];
    const fields = differences(expected, document ? document.data : null);
    const kind = !expected ? 'orphan' : fields[0] === WHOLE_ROW ? 'missing' : 'changed';
    return fields.length > 0 ? { key, kind, fields, revision: document?.revision, dueAt } : [];
  });
}

/** Reads again every row that PostgreSQL or the generation has under this root. */
async function repair(check: TableCheck, id: string): Promise<boolean> {
  const { projection, target, writer, signal } = check;
  const root = rootNodeId(projection.root, id);
  if (root === undefined) return (await (await target.store.rows()).deleteOne({ _id: id })).acknowledged;
  const nodes = [...(await readTruth(check, [id])), ...(await writer.nodes.readTrees([root]))];
  const revision = async (): Promise<string | undefined> => (await target.store.readRows([id])).get(id)?.revision;
  const before = await revision();
  await writer.refresh([...new Set([root, ...nodes.map(({ _id }) => _id)])], signal);
  return (await revision()) !== before;
}

/**
 * Returns the suspects that are real drift. Every change below a root gives its document a new revision. So if `asOf`
 * has passed the time at which PostgreSQL was read and the revision is unchanged, lag does not explain the difference.
 */
async function confirm(check: TableCheck, due: readonly Suspect[]): Promise<Drift[]> {
  if (due.length === 0) return [];
  const { store, parking } = check.target;
  const parkedAs = ({ key }: Suspect): string => documentKey(rootNodeId(check.projection.root, key) ?? '');
  const parked = await parking.due.find('stream', due.map(parkedAs));
  const stored = await store.readRows(due.map(({ key }) => key));
  return due
    .filter((suspect) => stored.get(suspect.key)?.revision === suspect.revision && !parked.has(parkedAs(suspect)))
    .map(({ key, kind, fields }) => ({ key, kind, fields, repair: () => repair(check, key) }));
}

async function* comparisons(check: TableCheck, from: Cursor): AsyncGenerator<{ cursor: Cursor; ids: string[] }> {
  const { store } = check.target;
  const { root } = check.projection;
  if ('afterRow' in from) {
    for await (const ids of rowIds(store, from.afterRow, ROWS_PER_SLICE))
      yield { cursor: { afterRow: ids.at(-1)! }, ids };
  }
  let afterKey = 'afterKey' in from ? from.afterKey : null;
  do {
    const { changes, next } = await readPage(check.queryFor(root.table), root.table, afterKey, ROWS_PER_SLICE);
    const ids = changes.map(({ key }) => documentId(nodeId(root, key)));
    const stored = await store.readRows(ids);
    yield { cursor: { afterKey: next ?? afterKey }, ids: ids.filter((id) => !stored.has(id)) };
    afterKey = next;
  } while (afterKey);
}

/** Compares a generation's documents with ones made from PostgreSQL itself. */
export async function* reconcileTables(check: TableCheck, saved: unknown): AsyncGenerator<Slice> {
  const { projection, target } = check;
  const patience = PATIENCE_MS[tablesOf(projection).some(({ source }) => source.existing) ? 'existing' : 'own'];
  const suspects = new Suspects<Suspect>();
  const judge = (): Promise<Drift[]> => confirm(check, suspects.takeDue(target.progress().asOf ?? 0));

  async function* settle(cursor: Cursor, keep: number): AsyncGenerator<Slice> {
    while (suspects.waiting.length > keep) {
      yield { cursor, rows: 0, drifts: await judge(), waitMs: SETTLE_MS };
      const [oldest] = suspects.waiting;
      if (oldest && target.store.database.cluster.clock.latest() - oldest.dueAt > patience) {
        yield { cursor, rows: 0, drifts: [], undecided: suspects.giveUp().map(({ key }) => key) };
      }
    }
  }

  let cursor = (saved ?? { afterRow: '' }) as Cursor;
  for await (const page of comparisons(check, cursor)) {
    cursor = page.cursor;
    suspects.add(await compare(check, page.ids));
    yield { cursor, rows: page.ids.length, drifts: await judge() };
    yield* settle(cursor, MAX_SUSPECTS);
  }
  yield* settle(cursor, 0);
}
