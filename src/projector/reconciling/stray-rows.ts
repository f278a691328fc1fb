import { WHOLE_ROW } from '../../data/differences.js';
import type { RowStore } from '../../rows/row-store.js';
import type { Drift } from './findings.js';

const MAX_STRAYS = 1000;

/** Documents whose id is not text, such as one inserted by hand with none. A walk by id would pass them over. */
export async function strayRows(store: RowStore): Promise<Drift[]> {
  const rows = await store.rows();
  const options = { projection: { _id: 1 }, hint: { _id: 1 }, limit: MAX_STRAYS };
  // Strings sort after null and numbers, and before objects and every other type.
  const strays = await Promise.all(
    [{ max: { _id: '' } }, { min: { _id: {} } }].map((bound) => rows.find({}, { ...options, ...bound }).toArray()),
  );
  return strays.flat().map(({ _id }) => ({
    key: JSON.stringify(_id),
    kind: 'orphan',
    fields: [WHOLE_ROW],
    repair: () => rows.deleteOne({ _id: { $eq: _id } }).then(() => true),
  }));
}
