import mongoose, { type mongo } from 'mongoose';
import type { ListDefinition, Scalar } from '../model/read-model.js';
import type { ResponseBudget } from '../limits/response-budget.js';
import { decode, scanEncoded } from '../mongo/find-all.js';
import { parseCursor, positionOf, type ListedRow, type Position } from './cursor.js';
import { indexFor, lacksIndex, PRESENT, sortKeys, type IndexKeys } from './indexes.js';
import type { RowStore } from './row-store.js';

const { MaxKey, MinKey } = mongoose.mongo;

/** A page with no index reads every row. Past this, the caller is told to try again. */
const UNINDEXED_MS = 3000;

export interface PageQuery {
  readonly list: ListDefinition;
  /** In the order in which the list declares them. */
  readonly filters: Readonly<Record<string, Scalar>>;
  readonly after: string | undefined;
  readonly limit: number;
}

/**
 * Bounds on the index itself take up exactly where the cursor points, also among nulls and values of mixed types, where
 * a comparison in the filter would skip rows.
 */
function boundsFrom(
  position: Position,
  { filters }: PageQuery,
  sort: IndexKeys,
  index: IndexKeys,
): Pick<mongo.FindOptions, 'min' | 'max'> {
  const ways = Object.entries(sort);
  const prefix = Object.fromEntries(Object.entries(filters).map(([field, value]) => [`data.${field}`, value]));
  const min = Object.fromEntries(ways.map(([key], at) => [key, position[at]]));
  const max = Object.fromEntries(ways.map(([key, way]) => [key, way === 1 ? new MaxKey() : new MinKey()]));
  const inIndexOrder = (bound: mongo.Document): mongo.Document =>
    Object.fromEntries(Object.keys(index).map((key) => [key, key in prefix ? prefix[key] : bound[key]]));
  return { min: inIndexOrder(min), max: inIndexOrder(max) };
}

/** The same bound with no index. An expression, unlike a filter, compares values of any two types. */
function expressionFrom(position: Position, sort: IndexKeys): mongo.Document {
  const $expr = Object.entries(sort).reduceRight<unknown>((onTie, [key, way], at) => {
    const pair = [{ $ifNull: [`$${key}`, null] }, { $literal: position[at] }];
    return { $cond: [{ $eq: pair }, onTie, way === 1 ? { $gt: pair } : { $lt: pair }] };
  }, true);
  return { $expr };
}

/**
 * Up to `limit` rows of a list, by its index. While that index, or a generation that has it, is still being built,
 * MongoDB sorts the rows itself. Each row's size is charged to the response's budget before the row is decoded.
 */
export async function readPage(
  store: RowStore,
  query: PageQuery,
  budget: ResponseBudget,
  session?: mongo.ClientSession,
): Promise<ListedRow[]> {
  const { list, filters, after, limit } = query;
  if (limit === 0) return [];
  const keyed = store.generation.keyed?.ready ?? {};
  const sort = sortKeys(list, keyed);
  const index = indexFor(Object.keys(filters), sort);
  const from = after === undefined ? undefined : parseCursor(list, keyed, after);
  const equal = Object.entries(filters).map(([field, value]) => [`data.${field}`, { $eq: value }] as const);
  // The lower bound includes the cursor's own row, so one more is read.
  const count = from ? limit + 1 : limit;

  async function find(condition: mongo.Document | undefined, how: mongo.FindOptions): Promise<ListedRow[]> {
    const filter = Object.assign(Object.fromEntries(equal), PRESENT, condition);
    const options = { session, sort: index, limit: count, batchSize: count + 1, ...how };
    const rows: ListedRow[] = [];
    await scanEncoded(await store.rows(), filter, options, (bytes) => {
      budget.spend('rowBytes', bytes.length);
      const row = decode<ListedRow>(bytes);
      row.keyed = keyed;
      rows.push(row);
      return true;
    });
    return rows;
  }

  const found = await find(undefined, { hint: index, ...(from && boundsFrom(from, query, sort, index)) }).catch(
    (error: unknown) => {
      if (!lacksIndex(error)) throw error;
      return find(from && expressionFrom(from, sort), { maxTimeMS: UNINDEXED_MS });
    },
  );
  const isAtCursor = (value: unknown, at: number): boolean => value === from![at] || Object.is(value, from![at]);
  const start = from && found[0] && positionOf(list, found[0]).every(isAtCursor) ? 1 : 0;
  return found.slice(start, start + limit);
}
