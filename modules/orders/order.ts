import {
  badInput,
  command,
  createCommand,
  defineAggregate,
  fromCents,
  identifier,
  money,
  notFound,
  rejected,
  requireOwner,
  toCents,
} from 'tidemark';
import { z } from 'zod';
import { orderEvents } from './events.js';
import { compensate, completion, failIfUndone, reach, STEPS, type OrderState, type Step } from './progress.js';

const MAX_ITEMS = 500;
const MAX_TOTAL_CENTS = 10n ** 24n;

const item = z.object({
  productId: identifier(),
  productName: z.string().trim().min(1, 'expected a name').max(500),
  quantity: z.int().positive('expected 1 or more'),
  price: money().refine((price) => toCents(price) > 0n, 'expected more than 0'),
});

const newOrder = z.object({
  customerId: identifier(),
  items: z
    .array(item.meta({ title: 'OrderItem' }))
    .min(1, 'expected at least one item')
    .max(MAX_ITEMS),
  paymentMethod: z.string().max(200).nullish(),
});

const nothing = z.object({});
const shipped = z.object({ trackingNumber: z.string() });
const because = z.object({ reason: z.string() });

const OVERDUE: Record<Step, string> = {
  placed: 'Reserving the stock took too long.',
  reserved: 'The payment took too long.',
  paying: 'The payment took too long.',
  paid: 'Shipping took too long.',
  released: 'Shipping took too long.',
};

function update(change: Partial<OrderState>): (state: OrderState | null) => OrderState | null {
  return (state) => state && { ...state, ...change };
}

export const order = defineAggregate({
  ...orderEvents,
  idPrefix: 'ORD-',
  initial: (): OrderState | null => null,
  evolve: {
    OrderPlaced: (_, { customerId, totalAmount }) => ({
      customerId,
      totalAmount,
      step: 'placed',
      phase: 'under-way',
      reason: '',
      undone: [],
    }),
    OrderStockReserved: update({ step: 'reserved' }),
    OrderPaymentStarted: update({ step: 'paying' }),
    OrderPaid: update({ step: 'paid' }),
    OrderReleased: update({ step: 'released' }),
    OrderCompleted: update({ phase: 'completed' }),
    OrderShippingOverdue: update({ phase: 'stopping-shipment' }),
    OrderCompensating: (state, { reason }) => state && { ...state, phase: 'compensating', reason },
    OrderStepUndone: (state, { step }) => state && { ...state, undone: [...state.undone, step] },
    OrderFailed: update({ phase: 'failed' }),
    OrderCancelled: update({ phase: 'cancelled' }),
  },
  commands: {
    placeOrder: createCommand(newOrder, (_, { customerId, items, paymentMethod = null }, { actor }) => {
      requireOwner(actor, customerId);
      const total = items.reduce((sum, { price, quantity }) => sum + toCents(price) * BigInt(quantity), 0n);
      if (total >= MAX_TOTAL_CENTS) throw badInput('items', `expected a total below ${fromCents(MAX_TOTAL_CENTS)}`);
      return [{ type: 'OrderPlaced', data: { customerId, items, totalAmount: fromCents(total), paymentMethod } }];
    }),

    cancelOrder: command(nothing, (state, _, { id, actor }) => {
      if (!state) throw notFound(`There is no order ${id}.`);
      const { customerId, totalAmount, phase, step } = state;
      requireOwner(actor, customerId);
      if (phase === 'cancelled') throw rejected('ALREADY_CANCELLED', 'The order is already cancelled.');
      if (phase === 'completed' || (phase === 'under-way' && step === 'released')) {
        throw rejected('ALREADY_SHIPPING', 'The order has gone to the carrier.');
      }
      if (phase !== 'under-way') throw rejected('ALREADY_FAILED', 'The order has failed.');
      return [{ type: 'OrderCancelled', data: { customerId, totalAmount } }];
    }),

    // The rest are sent by reactions. News that comes too late changes nothing.

    reach: command(z.object({ step: z.enum(STEPS) }), (state, { step }) => (state ? reach(state, step) : [])),

    complete: command(shipped, (state, { trackingNumber }) =>
      state?.phase === 'under-way' ? completion(state, trackingNumber) : [],
    ),

    completeOverdue: command(shipped, (state, { trackingNumber }) =>
      state?.phase === 'stopping-shipment' ? completion(state, trackingNumber) : [],
    ),

    failForStock: command(because, (state, { reason }) =>
      state?.phase === 'under-way' ? failIfUndone({ ...state, reason }) : [],
    ),

    failForPayment: command(because, (state, { reason }) => {
      if (state?.phase !== 'under-way') return [];
      return [...reach(state, 'paying'), ...compensate({ ...state, step: 'paying' }, reason)];
    }),

    failForShipping: command(z.object({ reason: z.string().default(OVERDUE.released) }), (state, { reason }) =>
      state?.phase === 'under-way' || state?.phase === 'stopping-shipment' ? compensate(state, reason) : [],
    ),

    noteUndone: command(z.object({ step: z.enum(['stock', 'payment']) }), (state, { step }) => {
      if (state?.phase !== 'compensating') return [];
      return [
        { type: 'OrderStepUndone', data: { step } },
        ...failIfUndone({ ...state, undone: [...state.undone, step] }),
      ];
    }),

    passDeadline: command(z.object({ step: z.enum(STEPS) }), (state, { step }) => {
      if (state?.phase !== 'under-way' || state.step !== step) return [];
      return step === 'released' ? [{ type: 'OrderShippingOverdue', data: {} }] : compensate(state, OVERDUE[step]);
    }),
  },
});
