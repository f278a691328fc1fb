import mongoose, { type mongo } from 'mongoose';
import { badInput } from '../model/errors.js';
import type { ListDefinition, Scalar } from '../model/read-model.js';
import type { ResponseBudget } from '../model/response-budget.js';
import { decode, scanEncoded } from '../mongo/find-all.js';
import type { RowDocument } from './documents.js';
import { indexFor, PRESENT, sortKeys } from './indexes.js';
import type { RowStore } from './row-store.js';

const { MaxKey, MinKey } = mongoose.mongo;

export interface PageQuery {
  readonly list: ListDefinition;
  /** In the order in which the list declares them. */
  readonly filters: Readonly<Record<string, Scalar>>;
  readonly after: string | undefined;
  readonly limit: number;
}

export function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

export function cursorOf(list: ListDefinition, { _id, data }: RowDocument): string {
  const values = [...Object.keys(list.sort ?? {}).map((field) => data?.[field] ?? null), _id];
  return Buffer.from(JSON.stringify(values)).toString('base64url');
}

function parseCursor(cursor: string, length: number): Scalar[] {
  try {
    const values: unknown = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    if (Array.isArray(values) && values.length === length && values.every(isScalar)) return values;
  } catch {
    // Refused below, like any other text that is not a cursor.
  }
  throw badInput('after', 'expected a cursor that this list gave');
}

/**
 * Bounds on the index itself take up exactly where the cursor points, also among nulls and values of mixed types, where
 * a comparison in the filter would skip rows.
 */
function boundsAfter({ list, filters }: PageQuery, cursor: string): Pick<mongo.FindOptions, 'min' | 'max'> {
  const sort = Object.entries(sortKeys(list));
  const values = parseCursor(cursor, sort.length);
  const prefix = Object.fromEntries(Object.entries(filters).map(([field, value]) => [`data.${field}`, value]));
  const min = Object.fromEntries(sort.map(([key], index) => [key, values[index]]));
  const max = Object.fromEntries(sort.map(([key, way]) => [key, way === 1 ? new MaxKey() : new MinKey()]));
  const keys = Object.keys(indexFor(list, Object.keys(filters)));
  const inIndexOrder = (bound: mongo.Document): mongo.Document =>
    Object.fromEntries(keys.map((key) => [key, key in prefix ? prefix[key] : bound[key]]));
  return { min: inIndexOrder(min), max: inIndexOrder(max) };
}

/** Up to `limit` rows of a list, always by its index. Each is spent from the budget before it is decoded. */
export async function readPage(
  store: RowStore,
  query: PageQuery,
  budget: ResponseBudget,
  session?: mongo.ClientSession,
): Promise<RowDocument[]> {
  const { list, filters, after, limit } = query;
  if (limit === 0) return [];
  const index = indexFor(list, Object.keys(filters));
  const equal = Object.entries(filters).map(([field, value]) => [`data.${field}`, { $eq: value }] as const);
  const bounds = after === undefined ? {} : boundsAfter(query, after);
  // The lower bound includes the cursor's own row, so one more is read.
  const count = after === undefined ? limit : limit + 1;
  const options = { session, hint: index, sort: index, limit: count, batchSize: count + 1, ...bounds };
  const filter = Object.assign(Object.fromEntries(equal), PRESENT);
  const found: RowDocument[] = [];
  await scanEncoded(await store.rows(), filter, options, (bytes) => {
    budget.spend('rowBytes', bytes.length);
    found.push(decode(bytes));
    return true;
  });
  const start = found[0] && cursorOf(list, found[0]) === after ? 1 : 0;
  return found.slice(start, start + limit);
}
