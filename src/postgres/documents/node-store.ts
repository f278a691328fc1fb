import mongoose, { type mongo } from 'mongoose';
import { findAll } from '../../mongo/find-all.js';
import { unlessOvertaken, writeGuarded, type GuardedWrite } from '../../rows/guarded-write.js';
import { findByIds, type RowStore } from '../../rows/row-store.js';
import { splitNodeId, type Node, type StoredNode } from './node.js';
import type { Place, TableProjection } from './table-projection.js';

const PAGE = 1000;
const READ_BATCH = 50_000;

const schema = new mongoose.Schema({ _id: String, parent: String }).index({ parent: 1 }, { sparse: true });

/**
 * Stores the table rows behind one generation. Its collections are named after the generation, and so dropped with it.
 */
export class NodeStore {
  private readonly nodes: () => Promise<mongo.Collection<StoredNode>>;
  private readonly truncations: () => Promise<mongo.Collection<{ _id: string; lsn: number }>>;

  constructor(
    private readonly projection: TableProjection,
    { database, name }: RowStore,
  ) {
    this.nodes = database.collection(`nodes.${name}`, schema);
    this.truncations = database.collection(`truncations.${name}`);
  }

  async read(ids: readonly string[]): Promise<Map<string, StoredNode>> {
    return findByIds(await this.nodes(), ids);
  }

  /** False if any guard failed. Each node stands alone, so the others were written. */
  async write(writes: readonly GuardedWrite<StoredNode>[]): Promise<boolean> {
    return unlessOvertaken(writeGuarded(await this.nodes(), 'writes', writes));
  }

  /** Clears the nodes' `left`, once their earlier parents' documents no longer show them. */
  async forgetLeft(nodes: readonly StoredNode[]): Promise<void> {
    if (nodes.length === 0) return;
    const update = { $unset: { left: true as const } };
    const writes = nodes.map(({ _id, writes }) => ({ updateOne: { filter: { _id, writes }, update } }));
    await (await this.nodes()).bulkWrite(writes, { ordered: false });
  }

  /** The LSN of each place's last `TRUNCATE`, by path. */
  async readTruncations(): Promise<Map<string, number>> {
    return new Map((await (await this.truncations()).find().toArray()).map(({ _id, lsn }) => [_id, lsn]));
  }

  async truncate({ path }: Place, lsn: number): Promise<void> {
    await (await this.truncations()).updateOne({ _id: path }, { $max: { lsn } }, { upsert: true });
  }

  /** A place's nodes that have seen nothing after this LSN, a page at a time. */
  async *notAfter({ path }: Place, lsn: number): AsyncGenerator<StoredNode[]> {
    const old = { $not: { $gt: lsn } };
    const filter = { 'position.lsn': old, 'position.snapshotLsn': old, 'position.readLsn': old };
    for (let after = `${path}/`; ;) {
      const options = { sort: { _id: 1 as const }, limit: PAGE, batchSize: PAGE };
      // '0' is the character after '/'.
      const page = await (
        await this.nodes()
      )
        .find({ _id: { $gt: after, $lt: `${path}0` }, ...filter }, options)
        .toArray();
      if (page.length === 0) return;
      yield page;
      after = page.at(-1)!._id;
    }
  }

  /** The root above each of these nodes. A node with a missing ancestor is left out. */
  async rootsOf(ids: Iterable<string>): Promise<Map<string, string>> {
    const roots = new Map<string, string>();
    let climbing = [...ids].map((id) => ({ id, at: id }));
    while (climbing.length > 0) {
      for (const { id, at } of climbing) if (at.startsWith('/')) roots.set(id, at);
      climbing = climbing.filter(({ id }) => !roots.has(id));
      const found = await this.find('_id', [...new Set(climbing.map(({ at }) => at))], { parent: 1 });
      const parents = new Map(found.map(({ _id, parent }) => [_id, parent]));
      climbing = climbing.flatMap(({ id, at }) => (parents.get(at) ? { id, at: parents.get(at)! } : []));
    }
    return roots;
  }

  /** These roots and all below them, with one query for each level. */
  async readTrees(roots: readonly string[]): Promise<Node[]> {
    const fields = { parent: 1, json: 1, faults: 1 };
    const hasChildren = (id: string): boolean =>
      this.projection.places.get(splitNodeId(id).path)?.children.length !== 0;
    const below = async (ids: readonly string[]): Promise<Node[]> => {
      const level = await this.find('parent', ids.filter(hasChildren), fields);
      return level.length === 0 ? level : level.concat(await below(level.map(({ _id }) => _id)));
    };
    const trees = (await Promise.all([this.find('_id', roots, fields), below(roots)])).flat();
    // A node that moves between two of the queries would be met twice.
    return [...new Map(trees.map((node) => [node._id, node])).values()];
  }

  private async find(field: '_id' | 'parent', ids: readonly string[], projection: mongo.Document): Promise<Node[]> {
    if (ids.length === 0) return [];
    return findAll(await this.nodes(), { [field]: { $in: ids } }, { projection, batchSize: READ_BATCH });
  }
}
