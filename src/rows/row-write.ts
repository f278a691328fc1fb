import { filterFields } from '../model/read-model.js';
import { nextRevision } from '../consistency/revision.js';
import type { RowData, RowDocument } from './documents.js';
import type { GuardedWrite } from './guarded-write.js';
import { keyMaker } from './row-keys.js';
import type { RowStore } from './row-store.js';

/** The row's `left` field: the old values of its filter fields, if `data` changes one of them or removes the row. */
export function leftBehind(
  fields: readonly string[],
  before: RowDocument | undefined,
  data: RowData | null,
): RowData | undefined {
  const was = before?.data;
  const moved = was && (!data || fields.some((field) => was[field] !== data[field]));
  return moved ? Object.fromEntries(fields.map((field) => [field, was[field]])) : undefined;
}

/** Returns a function that builds the guarded write for a row's new state, with a new revision and its sort keys. */
export function rowWriter({
  model,
  generation,
  database,
}: RowStore): (
  id: string,
  before: RowDocument | undefined,
  row: { version: number; data: unknown },
) => GuardedWrite<RowDocument> {
  const fields = filterFields(model);
  const keysOf = keyMaker(generation.keyed?.ready, generation.keyed?.wanted);
  const now = database.cluster.clock.latest();
  const firstRevision = nextRevision(generation, undefined, now);
  return (_id, before, row) => {
    const data = row.data as RowData | null;
    const revision = before ? nextRevision(generation, before.revision, now) : firstRevision;
    const after = { _id, version: row.version, revision, data, left: leftBehind(fields, before, data) };
    return { before, after: keysOf && data ? Object.assign(after, { order: keysOf(data) }) : after };
  };
}
