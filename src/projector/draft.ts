import { runsOf } from '../consumer/runs.js';
import { sizeOfRow } from '../model/check-row.js';
import type { RawEvent } from '../model/events.js';
import type { MarkDocument, RowDocument } from '../rows/documents.js';
import type { GuardedWrite } from '../rows/guarded-write.js';
import { RowStore } from '../rows/row-store.js';
import { applyRuns, type ApplyOptions } from './apply-runs.js';

const MAX_DRAFT_BYTES = 16 * 1024 * 1024;

type Held<Stored> = Map<string, GuardedWrite<Stored>>;

async function readThrough<Stored>(
  held: Held<Stored>,
  ids: readonly string[],
  read: (ids: string[]) => Promise<Map<string, Stored>>,
): Promise<Map<string, Stored>> {
  const found = await read(ids.filter((id) => !held.has(id)));
  for (const id of ids) if (held.has(id)) found.set(id, held.get(id)!.after);
  return found;
}

/** The guard stays that of the document which was first read. */
function hold<Stored extends { _id: string }>(held: Held<Stored>, writes: readonly GuardedWrite<Stored>[]): void {
  for (const write of writes) {
    const { before } = held.get(write.after._id) ?? write;
    held.set(write.after._id, { before, after: write.after });
  }
}

/** A copy as it would be after some writes, which are kept in memory until `commit`. */
class Draft extends RowStore {
  bytes = 0;
  private readonly heldRows: Held<RowDocument> = new Map();
  private readonly heldMarks: Held<MarkDocument> = new Map();
  private isLent = false;

  override readRows(ids: readonly string[]): Promise<Map<string, RowDocument>> {
    // Rows are read again after a fold has failed, and that fold may have changed these very objects.
    if (this.isLent) throw new Error('The draft is spoiled.');
    this.isLent = ids.length > 0;
    return readThrough(this.heldRows, ids, (others) => super.readRows(others));
  }

  override readMarks(streams: readonly string[]): Promise<Map<string, MarkDocument>> {
    return readThrough(this.heldMarks, streams, (others) => super.readMarks(others));
  }

  override write(
    rows: readonly GuardedWrite<RowDocument>[],
    marks: readonly GuardedWrite<MarkDocument>[] = [],
  ): Promise<boolean> {
    for (const { after } of rows) if (!this.heldRows.has(after._id)) this.bytes += sizeOfRow(after.data);
    hold(this.heldRows, rows);
    hold(this.heldMarks, marks);
    this.isLent = false;
    return Promise.resolve(true);
  }

  commit(): Promise<boolean> {
    return super.write([...this.heldRows.values()], [...this.heldMarks.values()]);
  }
}

/**
 * Folds many batches of history into a projection of shared rows, and writes each row once for them all. It gives up on
 * anything out of the ordinary, such as a fold that throws or an event that is in already, and returns false. The caller
 * then applies the same batches one by one, which drops as repeats whatever did get written.
 */
export async function applyTogether(options: ApplyOptions, batches: Iterable<RawEvent[]>): Promise<boolean> {
  const { store, writable } = options;
  const newDraft = (): Draft => new Draft(store.database, store.model, store.copy);
  const commit = (draft: Draft): Promise<boolean> => writable().then(() => draft.commit());
  let draft = newDraft();
  try {
    for (const events of batches) {
      const runs = runsOf(events);
      const stops = await applyRuns({ ...options, store: draft }, runs);
      if (stops.size > 0 || runs.some(({ filled }) => filled)) return false;
      if (draft.bytes < MAX_DRAFT_BYTES) continue;
      if (!(await commit(draft))) return false;
      draft = newDraft();
    }
    return await commit(draft);
  } catch {
    return false;
  }
}
