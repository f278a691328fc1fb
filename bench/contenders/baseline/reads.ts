import type { mongo } from 'mongoose';
import { batched } from '../../../dist/mongo/batcher.js';
import { findAll } from '../../../dist/mongo/find-all.js';
import { findByIds } from '../../../dist/rows/row-store.js';
import { customerView, orderView, type CustomerView, type OrderRow, type OrderView, type Rows } from './rows.js';

export interface OrderPage {
  readonly nodes: OrderView[];
  readonly pageInfo: { readonly hasNextPage: boolean; readonly endCursor: string | null };
}

export const NEWEST_FIRST = { placedAt: -1, _id: -1 } as const;

/** A keyset cursor, which keeps a page on its index however deep it lies. */
export function afterCursor(cursor: string | null | undefined): mongo.Document {
  if (!cursor) return {};
  const [placedAt, id] = cursor.split('|');
  return { placedAt: { $lte: placedAt }, $or: [{ placedAt: { $lt: placedAt } }, { _id: { $lt: id } }] };
}

/** `found` is up to one row longer than the page. */
export function pageOf(found: readonly OrderRow[], first: number): OrderPage {
  const nodes = found.slice(0, first).map(orderView);
  const last = nodes.at(-1);
  return {
    nodes,
    pageInfo: { hasNextPage: found.length > first, endCursor: last ? `${last.placedAt}|${last.id}` : null },
  };
}

export async function readPage({ orders }: Rows, first: number, after?: string | null): Promise<OrderPage> {
  const options = { hint: NEWEST_FIRST, sort: NEWEST_FIRST, limit: first + 1, batchSize: first + 2 };
  return pageOf(await findAll(orders, afterCursor(after), options), first);
}

/** One call to MongoDB, with an answer for each id. */
export async function readCustomers({ customers }: Rows, ids: readonly string[]): Promise<(CustomerView | null)[]> {
  const found = await findByIds(customers, [...new Set(ids)]);
  return ids.map((id) => (found.has(id) ? customerView(found.get(id)!) : null));
}

export interface BatchedReads {
  findOrder(id: string): Promise<OrderRow | undefined>;
  findCustomer(id: string): Promise<CustomerView | null>;
}

/** Reads by id that share round trips across requests, with Tidemark's own batcher. */
export function batchedReads(rows: Rows): BatchedReads {
  return {
    findOrder: batched(async (ids: string[]) => {
      const found = await findByIds(rows.orders, [...new Set(ids)]);
      return ids.map((id) => found.get(id));
    }),
    findCustomer: batched((ids: string[]) => readCustomers(rows, ids)),
  };
}
