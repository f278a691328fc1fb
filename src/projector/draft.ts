import { sizeOfRow } from '../model/check-row.js';
import { filterFields } from '../model/read-model.js';
import type { MarkDocument, RowDocument } from '../rows/documents.js';
import type { GuardedWrite } from '../rows/guarded-write.js';
import { RowStore } from '../rows/row-store.js';
import { leftBehind } from '../rows/row-write.js';

/** The writes that a draft holds for one collection. */
class Held<Stored extends { _id: string }> {
  readonly writes = new Map<string, GuardedWrite<Stored>>();

  /** `earlier` may still be on its way to MongoDB, so a fold gets copies of its documents. */
  constructor(private readonly earlier: ReadonlyMap<string, GuardedWrite<Stored>> = new Map()) {}

  async read(
    ids: readonly string[],
    readStored: (ids: string[]) => Promise<Map<string, Stored>>,
  ): Promise<Map<string, Stored>> {
    const found = await readStored(ids.filter((id) => !this.writes.has(id) && !this.earlier.has(id)));
    for (const id of ids) {
      const document = this.writes.get(id)?.after ?? structuredClone(this.earlier.get(id)?.after);
      if (document) found.set(id, document);
    }
    return found;
  }

  /** The guard stays that of the document which was first read. */
  add(writes: readonly GuardedWrite<Stored>[]): void {
    for (const write of writes) {
      const first = this.writes.get(write.after._id);
      this.writes.set(write.after._id, first ? { before: first.before, after: write.after } : write);
    }
  }
}

/** A copy as it would be after some writes, which are kept in memory until `commit`. */
export class Draft extends RowStore {
  /** Of the rows that it holds: their size when each was first written, and how many are new. */
  bytes = 0;
  newRows = 0;
  private readonly heldRows: Held<RowDocument>;
  private readonly heldMarks: Held<MarkDocument>;
  private isLent = false;

  /** One that is made from another draft goes on from there, and may be committed only once that one is stored. */
  constructor(from: RowStore) {
    super(from.database, from.model, from.copy);
    const earlier = from instanceof Draft ? from : undefined;
    this.heldRows = new Held(earlier?.heldRows.writes);
    this.heldMarks = new Held(earlier?.heldMarks.writes);
    this.meetsNoRepeats = from.meetsNoRepeats;
  }

  override readRows(ids: readonly string[]): Promise<Map<string, RowDocument>> {
    // Rows are read again after a fold has failed, and that fold may have changed these very objects.
    if (this.isLent) throw new Error('The draft is spoiled.');
    this.isLent = ids.length > 0;
    return this.heldRows.read(ids, (others) => super.readRows(others));
  }

  override readMarks(streams: readonly string[]): Promise<Map<string, MarkDocument>> {
    return this.heldMarks.read(streams, (others) => super.readMarks(others));
  }

  override write(
    rows: readonly GuardedWrite<RowDocument>[],
    marks: readonly GuardedWrite<MarkDocument>[] = [],
  ): Promise<boolean> {
    for (const { before, after } of rows) {
      if (this.heldRows.writes.has(after._id)) continue;
      this.bytes += sizeOfRow(after.data);
      if (!before) this.newRows++;
    }
    this.heldRows.add(rows);
    this.heldMarks.add(marks);
    this.isLent = false;
    return Promise.resolve(true);
  }

  commit(): Promise<boolean> {
    // The lists that a row has left are those of the stored row, not of its last draft.
    const fields = filterFields(this.model);
    const rows = [...this.heldRows.writes.values()];
    for (const { before, after } of rows) Object.assign(after, { left: leftBehind(fields, before, after.data) });
    return super.write(rows, [...this.heldMarks.writes.values()]);
  }
}
