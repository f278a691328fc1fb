import { defineProjection, fromCents, money, toCents } from 'tidemark';
import { z } from 'zod';
import { orderEvents } from './events.js';

const row = z.object({
  orderCount: z.int().default(0).describe('Every order placed.'),
  totalSpent: money().default('0.00').describe('The sum over orders that have not failed or been cancelled.'),
});

type CustomerData = z.infer<typeof row>;

const takeBack = {
  key: ({ customerId }: { customerId: string }): string => customerId,
  fold: ({ orderCount, totalSpent }: CustomerData, { totalAmount }: { totalAmount: string }): CustomerData => ({
    orderCount,
    totalSpent: fromCents(toCents(totalSpent) - toCents(totalAmount)),
  }),
};

export const customers = defineProjection({
  name: 'customers',
  version: 1,
  from: orderEvents,
  row,
  evolve: {
    OrderPlaced: {
      key: ({ customerId }) => customerId,
      fold: ({ orderCount, totalSpent }, { totalAmount }) => ({
        orderCount: orderCount + 1,
        totalSpent: fromCents(toCents(totalSpent) + toCents(totalAmount)),
      }),
    },
    OrderFailed: takeBack,
    OrderCancelled: takeBack,
  },
  access: { owner: 'id' },

  // The fold adds and takes away; this sums only the orders that still stand.
  audit(events) {
    const placed = events.filter((event) => event.type === 'OrderPlaced');
    const ended = new Set(
      events.filter(({ type }) => type === 'OrderCancelled' || type === 'OrderFailed').map(({ streamId }) => streamId),
    );
    const standing = placed.filter(({ streamId }) => !ended.has(streamId));
    return {
      orderCount: placed.length,
      totalSpent: fromCents(standing.reduce((sum, { data }) => sum + toCents(data.totalAmount), 0n)),
    };
  },
});
