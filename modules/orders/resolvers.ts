import {
  dateTime,
  identifier,
  list,
  mutation,
  objectType,
  pageOf,
  payloadType,
  resolversFor,
  row,
  type SentOf,
} from 'tidemark';
import { Product } from '../inventory/resolvers.js';
import { customers } from './customers.js';
import { order } from './order.js';
import { orders } from './orders.js';

const Customer = objectType('Customer', customers, { expose: ['orderCount', 'totalSpent'] });

const Order = objectType('Order', orders, {
  expose: ['customerId', 'totalAmount', 'status', 'history', 'failureReason', 'trackingNumber', 'placedAt'],
  refer: { customer: [Customer, 'customerId'] },
});

Order.nest('items', 'OrderItem', {
  expose: ['productId', 'productName', 'quantity', 'price'],
  refer: { product: [Product, 'productId', { description: 'Null where the inventory module does not run.' }] },
});

const { placeOrder, cancelOrder } = order.commands;

const PlaceOrderPayload = payloadType('PlaceOrderPayload', {
  rows: { order: Order },
  fields: orders.row.pick({ status: true, totalAmount: true }).extend({ orderId: identifier(), createdAt: dateTime() }),
  from({ receipt, events }: SentOf<typeof placeOrder>) {
    const { data, time } = events.find((event) => event.type === 'OrderPlaced')!;
    return { orderId: receipt.streamId, status: 'PLACED', totalAmount: data.totalAmount, createdAt: time };
  },
});

export const orderResolvers = resolversFor(Order, {
  access: 'signed-in',
  query: { order: row(), orders: list('newest', { description: 'Newest first.' }) },
  mutation: {
    placeOrder: mutation(placeOrder, { payload: PlaceOrderPayload }),
    cancelOrder: mutation(cancelOrder, { id: 'orderId', expectedVersion: true }),
  },
  subscription: {
    orderUpdated: row(),
    customerOrdersUpdated: list('newest', {
      description: 'Any order of this customer, beginning with the newest page.',
      filters: [],
      required: ['customerId'],
    }),
  },
});

export const customerResolvers = resolversFor(Customer, {
  access: 'signed-in',
  query: { customer: row() },
  subscription: { customerUpdated: row() },
  field: { orders: pageOf(Order, 'newest', { by: 'customerId' }) },
});
