import type { mongo } from 'mongoose';
import { fromCents, toCents } from '../../../dist/model/money.js';
import type { PlacedOrder } from '../../data/orders.js';
import type { Namespace } from '../../harness/namespace.js';

/** Removing a namespace drops the databases whose names begin with `tidemark_`. */
export const DATABASE = 'tidemark_baseline';

/** The indexes that follow from the list of Tidemark's `orders` projection. */
export const ORDER_INDEXES: Record<string, 1 | -1>[] = [
  { placedAt: -1, _id: -1 },
  { customerId: 1, placedAt: -1, _id: -1 },
  { status: 1, placedAt: -1, _id: -1 },
  { customerId: 1, status: 1, placedAt: -1, _id: -1 },
];

export interface OrderRow extends Omit<PlacedOrder, 'id'> {
  readonly _id: string;
  readonly status: string;
  readonly history: readonly { status: string; at: string }[];
  readonly failureReason: string | null;
  readonly trackingNumber: string | null;
  readonly lastAppliedVersion: number;
}

export interface CustomerRow {
  readonly _id: string;
  readonly orderCount: number;
  readonly centsSpent: number;
  readonly lastAppliedVersion: number;
}

export interface Rows {
  readonly orders: mongo.Collection<OrderRow>;
  readonly customers: mongo.Collection<CustomerRow>;
}

export async function openRows({ cluster }: Namespace): Promise<Rows> {
  const database = await cluster.database(DATABASE).native();
  const orders = database.collection<OrderRow>('orders');
  await orders.createIndexes(ORDER_INDEXES.map((key) => ({ key })));
  return { orders, customers: database.collection('customers') };
}

export function orderRow({ id, customerId, items, totalAmount, placedAt }: PlacedOrder): OrderRow {
  return {
    _id: id,
    customerId,
    items,
    totalAmount,
    placedAt,
    status: 'PLACED',
    history: [{ status: 'PLACED', at: placedAt }],
    failureReason: null,
    trackingNumber: null,
    lastAppliedVersion: 1,
  };
}

/** What these orders add to their customer's row. */
export function customerIncrease(orders: readonly PlacedOrder[]): Omit<CustomerRow, '_id'> {
  const centsSpent = orders.reduce((sum, { totalAmount }) => sum + Number(toCents(totalAmount)), 0);
  return { orderCount: orders.length, centsSpent, lastAppliedVersion: orders.length };
}

/** Two bulk writes at once, with no guard against repeats. */
export async function projectAll(rows: Rows, orders: readonly PlacedOrder[]): Promise<void> {
  const increases = [...Map.groupBy(orders, ({ customerId }) => customerId)].map(([_id, own]) => ({
    updateOne: { filter: { _id }, update: { $inc: customerIncrease(own) }, upsert: true },
  }));
  await Promise.all([
    rows.orders.insertMany(orders.map(orderRow), { ordered: false }),
    rows.customers.bulkWrite(increases, { ordered: false }),
  ]);
}

export type OrderView = OrderRow & { readonly id: string };
export type CustomerView = CustomerRow & { readonly id: string; readonly totalSpent: string };

export function orderView(row: OrderRow): OrderView {
  return Object.assign(row, { id: row._id });
}

export function customerView(row: CustomerRow): CustomerView {
  return Object.assign(row, { id: row._id, totalSpent: fromCents(BigInt(row.centsSpent)) });
}
