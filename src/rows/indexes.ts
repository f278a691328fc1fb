import mongoose, { type Schema } from 'mongoose';
import { keyKindIn, type KeyedFields } from './keyed-fields.js';
import type { AnyReadModel, ListDefinition } from '../model/read-model.js';
import { keyName } from './row-keys.js';

export type IndexKeys = Record<string, 1 | -1>;

/**
 * The lists' indexes are partial, and leave out removed rows. A query must repeat this condition in order to use one.
 */
export const PRESENT = { data: { $type: 'object' } } as const;

const BAD_VALUE = 2;
const CANNOT_CREATE_INDEX = 67;
const QUERY_PLAN_KILLED = 175;

/** True if a query failed because the index that it named is not there, or was dropped under it. */
export function lacksIndex(error: unknown): boolean {
  if (!(error instanceof mongoose.mongo.MongoServerError)) return false;
  return error.code === QUERY_PLAN_KILLED || (error.code === BAD_VALUE && error.message.includes('hint'));
}

export function exceedsIndexLimit(error: unknown): boolean {
  return error instanceof mongoose.mongo.MongoServerError && error.code === CANNOT_CREATE_INDEX;
}

export function sortKeys({ sort = {} }: ListDefinition, keyed: KeyedFields): IndexKeys {
  const keys = Object.entries(sort).map(([field, way]) => {
    const kind = keyKindIn(keyed, field);
    return [kind ? `order.${keyName(field, kind)}` : `data.${field}`, way === 'desc' ? -1 : 1] as const;
  });
  return { ...Object.fromEntries(keys), _id: keys.at(-1)?.[1] ?? 1 };
}

/** The index that serves a list with exactly these filters given. */
export function indexFor(filters: readonly string[], sort: IndexKeys): IndexKeys {
  return { ...Object.fromEntries(filters.map((field) => [`data.${field}`, 1] as const)), ...sort };
}

function subsets(fields: readonly string[]): string[][] {
  return fields.reduce<string[][]>((sets, field) => sets.flatMap((set) => [set, [...set, field]]), [[]]);
}

export function rowSchema(model: AnyReadModel, keyed: KeyedFields): Schema {
  const schema = new mongoose.Schema({ _id: String, version: Number, revision: String, data: Object, order: Object });
  const indexes = Object.values(model.lists).flatMap((list) =>
    subsets(list.filters ?? []).map((filters) => indexFor(filters, sortKeys(list, keyed))),
  );
  for (const keys of new Map(indexes.map((index) => [JSON.stringify(index), index])).values()) {
    if (Object.keys(keys).length > 1) schema.index(keys, { partialFilterExpression: PRESENT });
  }
  return schema;
}

export const checkpointSchema = new mongoose.Schema({
  _id: String,
  stream: String,
  version: Number,
  keys: [String],
}).index({
  keys: 1,
});
