import { sizeOfRow } from '../../data/check-row.js';
import { filterFields } from '../../model/read-model.js';
import type { CheckpointDocument, RowDocument } from '../../rows/documents.js';
import type { GuardedWrite } from '../../rows/guarded-write.js';
import type { RowStore } from '../../rows/row-store.js';
import { leftBehind } from '../../rows/row-write.js';
import type { RoundWrites, RowSource } from './read-round.js';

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

  /** MongoDB sees only the last of a document's writes, so that one is guarded by the document as it was first read. */
  add(writes: readonly GuardedWrite<Stored>[]): void {
    for (const write of writes) {
      const first = this.writes.get(write.after._id);
      this.writes.set(write.after._id, first ? { before: first.before, after: write.after } : write);
    }
  }
}

/**
 * History changes the same rows again and again, and writing them after every batch would take most of a rebuild's
 * time. A draft keeps the writes in memory until `commit`, and answers reads as if they had been made.
 *
 * A read hands out the draft's own rows and not copies, so a draft must be dropped once a fold has failed on it.
 */
export class Draft implements RowSource {
  /**
   * The total size of its rows, each measured when it was first added. `newRows` counts those that are not yet stored.
   */
  bytes = 0;
  newRows = 0;
  meetsNoRepeats: boolean;
  private readonly heldRows: Held<RowDocument>;
  private readonly heldCheckpoints: Held<CheckpointDocument>;

  /** A draft that goes on from an `earlier` one may be committed only once that one is stored. */
  constructor(
    private readonly store: RowStore,
    earlier?: Draft,
  ) {
    this.heldRows = new Held(earlier?.heldRows.writes);
    this.heldCheckpoints = new Held(earlier?.heldCheckpoints.writes);
    this.meetsNoRepeats = (earlier ?? store).meetsNoRepeats;
  }

  readRows(ids: readonly string[]): Promise<Map<string, RowDocument>> {
    return this.heldRows.read(ids, (others) => this.store.readRows(others));
  }

  readCheckpoints(streams: readonly string[]): Promise<Map<string, CheckpointDocument>> {
    return this.heldCheckpoints.read(streams, (others) => this.store.readCheckpoints(others));
  }

  add({ rows, checkpoints }: RoundWrites): void {
    for (const { before, after } of rows) {
      if (this.heldRows.writes.has(after._id)) continue;
      this.bytes += sizeOfRow(after.data);
      if (!before) this.newRows++;
    }
    this.heldRows.add(rows);
    this.heldCheckpoints.add(checkpoints);
  }

  /** False if another process has written any of its documents meanwhile. */
  commit(): Promise<boolean> {
    // Subscribers never saw the row's states within the draft, so `left` must name the lists that the stored row was
    // in.
    const fields = filterFields(this.store.model);
    const rows = [...this.heldRows.writes.values()];
    for (const { before, after } of rows) Object.assign(after, { left: leftBehind(fields, before, after.data) });
    return this.store.write(rows, [...this.heldCheckpoints.writes.values()]);
  }
}
