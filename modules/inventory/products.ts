import { defineProjection } from 'tidemark';
import { z } from 'zod';
import { productEvents } from './events.js';

export const products = defineProjection({
  name: 'products',
  version: 1,
  from: productEvents,
  row: productEvents.events.ProductAdded.extend({
    available: z.int().describe('Free to order. available + reserved + sold is all the stock ever added.'),
    reserved: z.int(),
    sold: z.int(),
  }),
  evolve: {
    ProductAdded: (_, data) => ({ ...data, available: 0, reserved: 0, sold: 0 }),
    StockAdded: (row, { quantity }) => ({ ...row, available: row.available + quantity }),
    StockReserved: (row, { quantity }) => ({
      ...row,
      available: row.available - quantity,
      reserved: row.reserved + quantity,
    }),
    StockReleased: (row, { quantity }) => ({
      ...row,
      available: row.available + quantity,
      reserved: row.reserved - quantity,
    }),
    StockSold: (row, { quantity }) => ({ ...row, reserved: row.reserved - quantity, sold: row.sold + quantity }),
  },
  lists: { byName: { sort: { name: 'asc' } } },
});
