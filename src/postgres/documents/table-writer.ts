import type { Target } from '../../projector/builder.js';
import { lookUp, type Change, type RowChange } from '../capture/change.js';
import { newestLsn } from '../capture/position.js';
import type { Table } from '../tables/table.js';
import { NodeStore } from './node-store.js';
import { foldNode, nodeId, splitNodeId, type Folded, type StoredNode } from './node.js';
import { parkRows } from './park-rows.js';
import type { Place, TableProjection } from './table-projection.js';
import { writeDocuments } from './write-documents.js';
import { writeCheckpoints } from './write-checkpoints.js';

/** Reads from PostgreSQL the rows that these changes are about, as they are now. */
export type ReadAgain = (changes: readonly RowChange[]) => Promise<RowChange[]>;

type Touched = Map<string, { readonly place: Place; readonly changes: RowChange[] }>;

/**
 * Applies a batch of changes to one generation in two steps, with no transaction: first the rows' nodes, then the
 * documents that contain them. The second step also runs for repeated changes, so an interrupted batch is completed
 * when it is delivered again. A writer reads a tree only after writing its own nodes, so of two concurrent writers at
 * least one sees the work of both.
 */
export class TableWriter {
  readonly nodes: NodeStore;
  private readonly placesOf: ReadonlyMap<Table, readonly Place[]>;
  private truncations = new Map<string, number>();

  constructor(
    private readonly projection: TableProjection,
    private readonly target: Target,
    private readonly readAgain: ReadAgain,
  ) {
    this.nodes = new NodeStore(projection, target.store);
    this.placesOf = Map.groupBy(projection.places.values(), ({ table }) => table);
  }

  async apply(changes: readonly Change[], signal: AbortSignal): Promise<void> {
    const rows = changes.filter((change) => change.kind === 'row');
    await this.applyRows(this.touch(rows), signal);
    for (const change of changes) {
      if (change.kind === 'truncate') await this.truncate(change.table, change.lsn, signal);
      if (change.kind === 'sweep') for (const table of change.tables) await this.sweep(table, change.lsn, signal);
    }
    const checkpoints = changes.filter((change) => change.kind === 'checkpoint');
    if (checkpoints.length === 0) return;
    await this.target.writable(signal);
    await writeCheckpoints(this.target.store, checkpoints);
  }

  /** Reads these nodes' rows from PostgreSQL, and makes their documents anew. */
  refresh(ids: readonly string[], signal: AbortSignal): Promise<void> {
    const changes = ids.flatMap((id) => {
      const { path, key } = splitNodeId(id);
      const place = this.projection.places.get(path);
      return place ? lookUp(place.table, key) : [];
    });
    return this.apply(changes, signal);
  }

  private touch(changes: readonly RowChange[], touched: Touched = new Map()): Touched {
    for (const change of changes) {
      for (const place of this.placesOf.get(change.table)!) {
        const id = nodeId(place, change.key);
        if (!touched.get(id)?.changes.push(change)) touched.set(id, { place, changes: [change] });
      }
    }
    return touched;
  }

  private async truncate(table: Table, lsn: number, signal: AbortSignal): Promise<void> {
    for (const place of this.placesOf.get(table)!) {
      await this.nodes.truncate(place, lsn);
      for await (const page of this.nodes.notAfter(place, lsn)) {
        await this.applyRows(new Map(page.map(({ _id }) => [_id, { place, changes: [] }])), signal);
      }
    }
  }

  private async sweep(table: Table, lsn: number, signal: AbortSignal): Promise<void> {
    for (const place of this.placesOf.get(table)!) {
      for await (const page of this.nodes.notAfter(place, lsn - 1)) {
        const ids = page.flatMap(({ _id, json }) => (json === undefined ? [] : _id));
        await this.refresh(ids, signal);
      }
    }
  }

  private async applyRows(touched: Touched, signal: AbortSignal): Promise<void> {
    if (touched.size === 0) return;
    const counts = new Map<string, number>();
    const nodes = await this.writeNodes(touched, counts);
    const starts = (node: StoredNode): string[] =>
      node._id.startsWith('/') ? [node._id] : [node.parent ?? [], node.left ?? []].flat();

    const rootOf = await this.nodes.rootsOf(new Set(nodes.flatMap(starts)));
    const roots = new Map<string, number>();
    for (const node of nodes) {
      for (const root of new Set(starts(node).flatMap((start) => rootOf.get(start) ?? []))) {
        roots.set(root, (roots.get(root) ?? 0) + (counts.get(node._id) ?? 0));
      }
    }
    const { projection, target } = this;
    const unfit = await writeDocuments({ root: projection.root, nodes: this.nodes, target, signal }, roots);
    // A deleted row keeps its `left`, which spares every delete a second write.
    await this.nodes.forgetLeft(nodes.filter(({ left, json }) => left && json !== undefined));
    await parkRows(target, nodes, [...roots.keys()], unfit);
  }

  /** Returns the nodes as they now are, and counts the changes that each has had. */
  private async writeNodes(touched: Touched, counts: Map<string, number>): Promise<StoredNode[]> {
    for (;;) {
      const stored = await this.nodes.read([...touched.keys()]);
      const fold = (): Folded[] =>
        [...touched].map(([_id, { place, changes }]) =>
          foldNode(
            place,
            stored.get(_id) ?? { _id, writes: 0, position: {} },
            changes,
            this.truncations.get(place.path),
          ),
        );
      let folded = fold();
      const unknown = folded.flatMap((result) => result.unknown ?? []);
      if (unknown.length > 0) {
        this.touch(await this.readAgain(unknown), touched);
        folded = fold();
      }

      const writes = folded
        .map(({ node }) => ({ before: stored.get(node._id), after: node }))
        .filter(({ before, after }) => after.writes !== (before?.writes ?? 0));
      for (const { node, changes } of folded) counts.set(node._id, Math.max(changes, counts.get(node._id) ?? 0));
      if (!(await this.nodes.write(writes))) continue;

      // Read after the write: a concurrent truncation then either sees these nodes, or is seen here.
      this.truncations = await this.nodes.readTruncations();
      const isTruncated = ({ _id, json, position }: StoredNode): boolean =>
        json !== undefined && newestLsn(position) < (this.truncations.get(splitNodeId(_id).path) ?? 0);
      if (!folded.some(({ node }) => isTruncated(node))) return folded.map(({ node }) => node);
    }
  }
}
