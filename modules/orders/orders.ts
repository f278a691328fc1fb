import { dateTime, defineProjection, fromCents, identifier, money, stateOf, toCents } from 'tidemark';
import { z } from 'zod';
import { item, orderEvents } from './events.js';
import { order } from './order.js';
import { orderStatus, statusOf, type OrderStatus } from './status.js';

const orderRow = z.object({
  customerId: identifier(),
  items: z.array(item.extend({ productId: identifier() })),
  totalAmount: money(),
  status: orderStatus,
  history: z.array(z.object({ status: orderStatus, at: dateTime() }).meta({ title: 'StatusChange' })).default([]),
  failureReason: z.string().nullable().default(null),
  trackingNumber: z.string().nullable().default(null),
  placedAt: dateTime(),
});

type OrderData = z.infer<typeof orderRow>;

function moveTo(row: OrderData, status: OrderStatus, at: string): OrderData {
  return status === row.history.at(-1)?.status ? row : { ...row, status, history: [...row.history, { status, at }] };
}

export const orders = defineProjection({
  name: 'orders',
  version: 1,
  from: orderEvents,
  row: orderRow,
  evolve: {
    OrderPlaced: (row, { customerId, items, totalAmount }, { time }) =>
      moveTo({ ...row, customerId, items, totalAmount, placedAt: time }, 'PLACED', time),
    OrderStockReserved: (row, _, { time }) => moveTo(row, 'INVENTORY_RESERVED', time),
    OrderPaymentStarted: (row, _, { time }) => moveTo(row, 'PAYMENT_PROCESSING', time),
    OrderCompleted: (row, { trackingNumber }, { time }) => moveTo({ ...row, trackingNumber }, 'COMPLETED', time),
    OrderShippingOverdue: (row, _, { time }) => moveTo(row, 'COMPENSATING', time),
    OrderCompensating: (row, { reason }, { time }) => moveTo({ ...row, failureReason: reason }, 'COMPENSATING', time),
    OrderFailed: (row, { reason }, { time }) => moveTo({ ...row, failureReason: reason }, 'FAILED', time),
    OrderCancelled: (row, _, { time }) => moveTo(row, 'CANCELLED', time),
  },
  lists: { newest: { filters: ['customerId', 'status'], sort: { placedAt: 'desc' } } },
  access: { owner: 'customerId' },

  audit(events) {
    const placed = events.find((event) => event.type === 'OrderPlaced');
    if (!placed) return null;
    let cents = 0n;
    for (const { price, quantity } of placed.data.items) cents += BigInt(quantity) * toCents(price);
    return {
      customerId: placed.data.customerId,
      totalAmount: fromCents(cents),
      status: statusOf(stateOf(order, events)!),
    };
  },
});
