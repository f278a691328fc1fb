import type { mongo } from 'mongoose';
import type { KeyedFields } from './keyed-fields.js';
import type { AnyReadModel } from '../model/read-model.js';
import type { Database } from '../mongo/cluster.js';
import { findAll, scanEncoded } from '../mongo/find-all.js';
import { copyName, type Copy } from './generation.js';
import type { MarkDocument, RowDocument } from './documents.js';
import { unlessOvertaken, writeGuarded, type GuardedWrite } from './guarded-write.js';
import { markSchema, PRESENT, rowSchema } from './indexes.js';

export function collectionsOf(projection: string, generation: number): { rows: string; marks: string } {
  const name = copyName(projection, generation);
  return { rows: `rows.${name}`, marks: `marks.${name}` };
}

function byIds<Stored>(
  ids: readonly string[],
  session: mongo.ClientSession | undefined,
): [mongo.Filter<Stored>, mongo.FindOptions] {
  const level = session?.snapshotEnabled ? ({ readConcern: 'snapshot' } as const) : {};
  return [{ _id: { $in: ids } } as mongo.Filter<Stored>, { session, batchSize: ids.length + 1, ...level }];
}

export async function findByIds<Stored extends { _id: string }>(
  collection: mongo.Collection<Stored>,
  ids: readonly string[],
  session?: mongo.ClientSession,
  projection?: mongo.Document,
): Promise<Map<string, Stored>> {
  if (ids.length === 0) return new Map();
  const [filter, options] = byIds<Stored>(ids, session);
  const found = await findAll(collection, filter, projection ? { projection, ...options } : options);
  return new Map(found.map((document) => [document._id, document]));
}

export type Versioned = Omit<RowDocument, 'data' | 'left' | 'order'> | Omit<MarkDocument, 'keys'>;

/** The rows and marks of one copy of a projection. */
export class RowStore {
  readonly name: string;
  readonly rows: () => Promise<mongo.Collection<RowDocument>>;
  readonly marks: () => Promise<mongo.Collection<MarkDocument>>;
  /**
   * True if the last batch began only streams that were new, so that the next need not look. Repeats come in long
   * stretches, and one duplicate makes MongoDB insert a whole batch document by document.
   */
  meetsNoRepeats = false;

  constructor(
    readonly database: Database,
    readonly model: AnyReadModel,
    readonly copy: Copy,
  ) {
    const names = collectionsOf(model.name, copy.generation);
    this.name = copyName(model.name, copy.generation);
    this.rows = database.collection(names.rows);
    this.marks = database.collection(names.marks);
  }

  /** Readers never make a collection or an index. */
  async create(): Promise<void> {
    const { rows, marks } = collectionsOf(this.model.name, this.copy.generation);
    for (const name of this.model.gathers ? [rows, marks] : [rows]) await this.database.createCollection(name);
  }

  /** Builds the indexes that follow from the lists. That costs less once the rows are there than row by row. */
  async index(keyed = this.copy.keyed?.ready ?? {}): Promise<void> {
    const { rows, marks } = collectionsOf(this.model.name, this.copy.generation);
    await this.database.buildIndexes(rows, rowSchema(this.model, keyed));
    if (this.model.gathers) await this.database.buildIndexes(marks, markSchema);
  }

  /** Drops the lists' indexes that these keys do not call for. One that an operator made lacks their condition, and stays. */
  async dropOtherIndexes(keyed: KeyedFields): Promise<void> {
    const rows = await this.rows();
    const needed = rowSchema(this.model, keyed)
      .indexes()
      .map(([key]) => JSON.stringify(key));
    for (const { name, key, partialFilterExpression } of await rows.indexes()) {
      const isOfList = JSON.stringify(partialFilterExpression) === JSON.stringify(PRESENT);
      if (isOfList && !needed.includes(JSON.stringify(key))) await rows.dropIndex(name!);
    }
  }

  async readRows(ids: readonly string[], session?: mongo.ClientSession): Promise<Map<string, RowDocument>> {
    return findByIds(await this.rows(), ids, session);
  }

  /** Hands each of these rows to `take`, in BSON, until that returns false. */
  async scanRows(
    ids: readonly string[],
    take: (bytes: Uint8Array) => boolean,
    session?: mongo.ClientSession,
  ): Promise<void> {
    await scanEncoded(await this.rows(), ...byIds<RowDocument>(ids, session), take);
  }

  async readMarks(streams: readonly string[], session?: mongo.ClientSession): Promise<Map<string, MarkDocument>> {
    return findByIds(await this.marks(), streams, session);
  }

  /** By `markKeyOf`. */
  readVersions(
    keys: readonly string[],
    session?: mongo.ClientSession,
  ): Promise<Map<string, RowDocument | MarkDocument>> {
    return this.model.gathers ? this.readMarks(keys, session) : this.readRows(keys, session);
  }

  /** `readVersions` without the rows' data or the marks' keys, which may be large. */
  async readBareVersions(keys: readonly string[], session?: mongo.ClientSession): Promise<Map<string, Versioned>> {
    const projection = { data: 0, left: 0, order: 0, keys: 0 };
    return this.model.gathers
      ? findByIds(await this.marks(), keys, session, projection)
      : findByIds(await this.rows(), keys, session, projection);
  }

  /**
   * False if any guard failed. With marks it is a transaction, and then nothing was written; without, each row stands
   * alone, and the others were.
   */
  async write(
    rowWrites: readonly GuardedWrite<RowDocument>[],
    markWrites: readonly GuardedWrite<MarkDocument>[] = [],
  ): Promise<boolean> {
    const [rows, marks] = [await this.rows(), await this.marks()];
    if (markWrites.length === 0) return unlessOvertaken(writeGuarded(rows, 'revision', rowWrites));
    return unlessOvertaken(
      this.database.transaction(async (session) => {
        await writeGuarded(marks, 'version', markWrites, session);
        await writeGuarded(rows, 'revision', rowWrites, session);
      }),
    );
  }
}
