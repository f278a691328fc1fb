import type { Event, Projection, Row } from './history.js';
import { indexBy } from './index-by.js';

// What the rows should be, worked out from the log without the modules' own folds.

export type Expected = Omit<Row, 'revision'>;

export const ENDS_ORDER = ['OrderFailed', 'OrderCancelled'];

export const centsOf = (amount: unknown): number => Math.round(Number(amount) * 100);

const STATUS: Record<string, string> = {
  OrderPlaced: 'PLACED',
  OrderStockReserved: 'INVENTORY_RESERVED',
  OrderFailed: 'FAILED',
  OrderCancelled: 'CANCELLED',
};

function orderStates(events: readonly Event[]): Expected[] {
  const { customerId, totalAmount } = events[0]!.data;
  return events.map(({ version, type }, index) => {
    const history = events.slice(0, index + 1).map((event) => STATUS[event.type]);
    return { version, data: { customerId, totalAmount, status: STATUS[type], history } };
  });
}

function productStates(events: readonly Event[]): Expected[] {
  let [added, reserved] = [0, 0];
  return events.map(({ version, type, data }) => {
    if (type === 'StockAdded') added += data.quantity;
    if (type === 'StockReserved') reserved += data.quantity;
    if (type === 'StockReleased') reserved -= data.quantity;
    return { version, data: { available: added - reserved, reserved } };
  });
}

function customerState(events: readonly Event[]): Expected {
  let [orderCount, cents] = [0, 0];
  for (const { type, data } of events) {
    if (type === 'OrderPlaced') orderCount++;
    cents += (type === 'OrderPlaced' ? 1 : -1) * centsOf(data.totalAmount);
  }
  return { version: events.length, data: { orderCount, totalSpent: (cents / 100).toFixed(2) } };
}

/** By row, its states from the first to the last. A customer's streams have no order, so it has only the last. */
export function foldLog(log: readonly Event[]): Record<Projection, Map<string, Expected[]>> {
  const folded = { orders: new Map(), products: new Map(), customers: new Map() };
  for (const [stream, events] of indexBy(log, (event) => event.stream)) {
    const [aggregate, id] = stream.split('/');
    if (aggregate === 'order') folded.orders.set(id, orderStates(events));
    if (aggregate === 'product') folded.products.set(id, productStates(events));
  }
  const counted = log.filter(({ type }) => type === 'OrderPlaced' || ENDS_ORDER.includes(type));
  for (const [id, events] of indexBy(counted, ({ data }) => data.customerId)) {
    folded.customers.set(id, [customerState(events)]);
  }
  return folded;
}
