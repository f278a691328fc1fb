import { areKeyedAlike, type KeyedFields } from '../../rows/keyed-fields.js';
import { pause } from '../../concurrency/retry.js';
import { Lease } from '../../mongo/lease.js';
import type { BoardStore } from '../../rows/board-store.js';
import { isSameGeneration, CONTROL_MAX_AGE_MS, FENCE_MAX_AGE_MS } from '../../rows/generation.js';
import type { RowDocument } from '../../rows/documents.js';
import { exceedsIndexLimit, PRESENT } from '../../rows/indexes.js';
import { hasKeys, keyMaker } from '../../rows/row-keys.js';
import type { RowStore } from '../../rows/row-store.js';
import { finishKeys } from './control.js';

const BATCH = 500;

/**
 * Gives their keys to the rows that lack them, and returns how many did. The revision guards each write and stays as it
 * is: the row is the same, and a projector that has written it meanwhile gave it keys.
 */
async function fillOnce(store: RowStore, signal: AbortSignal): Promise<number> {
  const { keyed } = store.generation;
  const keysOf = keyMaker(keyed?.ready, keyed?.wanted);
  if (!keysOf) return 0;
  const rows = await store.rows();
  const fields = Object.keys({ ...keyed?.ready, ...keyed?.wanted }).map((field) => [`data.${field}`, 1] as const);
  const projection = { revision: 1, order: 1, ...Object.fromEntries(fields) };
  const writes: { _id: string; revision: string; order: RowDocument['order'] }[] = [];
  let filled = 0;

  async function flush(): Promise<void> {
    const updates = writes
      .splice(0)
      .map(({ order, ...filter }) => ({ updateOne: { filter, update: { $set: { order } } } }));
    if (updates.length > 0) await rows.bulkWrite(updates, { ordered: false });
    filled += updates.length;
  }

  for await (const row of rows.find(PRESENT, { projection, hint: { _id: 1 }, batchSize: BATCH })) {
    signal.throwIfAborted();
    const order = keysOf(row.data ?? {});
    if (!hasKeys(row, order)) writes.push({ _id: row._id, revision: row.revision, order });
    if (writes.length === BATCH) await flush();
  }
  await flush();
  return filled;
}

/** A collection may have no room for the old and the new indexes at once. Lists then do without for a while. */
async function buildIndexes(store: RowStore, wanted: KeyedFields): Promise<void> {
  try {
    await store.index(wanted);
  } catch (error) {
    if (!exceedsIndexLimit(error)) throw error;
    await store.dropOtherIndexes(wanted);
    await store.index(wanted);
  }
}

/**
 * Gives the live generation's rows the sort keys that the code wants. It updates them rather than rebuilding, since the
 * history behind them may be gone. Lists go on by the old keys and indexes until every row has the new ones. It is safe
 * to stop and run again.
 */
export async function fillKeys(board: BoardStore, store: RowStore, signal: AbortSignal): Promise<void> {
  const { model, generation } = store;
  const { wanted } = generation.keyed!;
  await new Lease(board.database, `keys/${model.name}`).hold(signal, async (held) => {
    const { live } = (await board.readControl(model.name))!;
    if (!isSameGeneration(live, generation) || areKeyedAlike(live.keyed!.ready, wanted)) return;
    // By then every writer has read the control again, and either writes these keys or has stopped at its format.
    await pause(2 * FENCE_MAX_AGE_MS, held.signal);
    await fillOnce(store, held.signal);
    await buildIndexes(store, wanted);
    // A write that was slow on its way may have replaced a row behind the first pass.
    while ((await fillOnce(store, held.signal)) > 0);
    const control = await board.changeControl(model.name, (now) => finishKeys(now!, generation.generation, wanted));
    if (!isSameGeneration(control.live, generation) || !areKeyedAlike(control.live.keyed!.ready, wanted)) return;
    await pause(CONTROL_MAX_AGE_MS, held.signal);
    await store.dropOtherIndexes(wanted);
  });
}
