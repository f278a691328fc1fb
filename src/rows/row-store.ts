import type { mongo } from 'mongoose';
import type { KeyedFields } from './keyed-fields.js';
import type { AnyReadModel } from '../model/read-model.js';
import type { Database } from '../mongo/cluster.js';
import { findAll, scanEncoded } from '../mongo/find-all.js';
import { generationName, type Generation } from './generation.js';
import type { CheckpointDocument, RowDocument } from './documents.js';
import { unlessOvertaken, writeGuarded, type GuardedWrite } from './guarded-write.js';
import { checkpointSchema, PRESENT, rowSchema } from './indexes.js';

export function collectionsOf(projection: string, generation: number): { rows: string; checkpoints: string } {
  const name = generationName(projection, generation);
  // `marks.` is the stored name for checkpoints.
  return { rows: `rows.${name}`, checkpoints: `marks.${name}` };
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

export type Versioned = Omit<RowDocument, 'data' | 'left' | 'order'> | Omit<CheckpointDocument, 'keys'>;

/** The rows and checkpoints of one generation of a projection. */
export class RowStore {
  readonly name: string;
  readonly rows: () => Promise<mongo.Collection<RowDocument>>;
  readonly checkpoints: () => Promise<mongo.Collection<CheckpointDocument>>;
  /**
   * True if every stream that began in the last batch was really new. The next batch then inserts such streams without
   * looking them up. Repeats come in long stretches, and one duplicate makes MongoDB insert a whole batch document by
   * document, so after a repeat it pays to look first.
   */
  meetsNoRepeats = false;

  constructor(
    readonly database: Database,
    readonly model: AnyReadModel,
    readonly generation: Generation,
  ) {
    const names = collectionsOf(model.name, generation.generation);
    this.name = generationName(model.name, generation.generation);
    this.rows = database.collection(names.rows);
    this.checkpoints = database.collection(names.checkpoints);
  }

  /** Creates the collections. Only the projector does so; readers never create a collection or an index. */
  async create(): Promise<void> {
    const { rows, checkpoints } = collectionsOf(this.model.name, this.generation.generation);
    for (const name of this.model.gathers ? [rows, checkpoints] : [rows]) await this.database.createCollection(name);
  }

  /** Builds the indexes that follow from the lists. That costs less once the rows are there than row by row. */
  async index(keyed = this.generation.keyed?.ready ?? {}): Promise<void> {
    const { rows, checkpoints } = collectionsOf(this.model.name, this.generation.generation);
    await this.database.buildIndexes(rows, rowSchema(this.model, keyed));
    if (this.model.gathers) await this.database.buildIndexes(checkpoints, checkpointSchema);
  }

  /**
   * Drops the list indexes that these sort keys do not need. They are recognised by their `PRESENT` condition, so an
   * index that an operator made stays.
   */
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

  async readCheckpoints(
    streams: readonly string[],
    session?: mongo.ClientSession,
  ): Promise<Map<string, CheckpointDocument>> {
    return findByIds(await this.checkpoints(), streams, session);
  }

  /** The documents that say how far streams have been folded, by `checkpointKeyOf`. */
  readVersions(
    keys: readonly string[],
    session?: mongo.ClientSession,
  ): Promise<Map<string, RowDocument | CheckpointDocument>> {
    return this.model.gathers ? this.readCheckpoints(keys, session) : this.readRows(keys, session);
  }

  /** `readVersions` without the rows' data or the checkpoints' keys, which may be large. */
  async readBareVersions(keys: readonly string[], session?: mongo.ClientSession): Promise<Map<string, Versioned>> {
    const projection = { data: 0, left: 0, order: 0, keys: 0 };
    return this.model.gathers
      ? findByIds(await this.checkpoints(), keys, session, projection)
      : findByIds(await this.rows(), keys, session, projection);
  }

  /**
   * Returns false if any guard failed. With checkpoints the write is one transaction, so nothing was then written.
   * Without them, the rows whose guards held were written.
   */
  async write(
    rowWrites: readonly GuardedWrite<RowDocument>[],
    checkpointWrites: readonly GuardedWrite<CheckpointDocument>[] = [],
  ): Promise<boolean> {
    const [rows, checkpoints] = [await this.rows(), await this.checkpoints()];
    if (checkpointWrites.length === 0) return unlessOvertaken(writeGuarded(rows, 'revision', rowWrites));
    return unlessOvertaken(
      this.database.transaction(async (session) => {
        await writeGuarded(checkpoints, 'version', checkpointWrites, session);
        await writeGuarded(rows, 'revision', rowWrites, session);
      }),
    );
  }
}
