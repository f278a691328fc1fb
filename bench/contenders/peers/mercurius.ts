import { namespace } from '../baseline/host.js';
import { ownOrder, requireAdmin } from '../baseline/orders.js';
import { batchedReads, readPage } from '../baseline/reads.js';
import { openRows, type OrderRow } from '../baseline/rows.js';
import { serveMercurius } from './serve-mercurius.js';

const rows = await openRows(namespace);
const { findOrder, findCustomer } = batchedReads(rows);

await serveMercurius({
  Query: {
    order: async (_, { id }: { id: string }, { actor }) => ownOrder(actor, await findOrder(id)),
    orders(_, { first, after }: { first: number; after?: string }, { actor }) {
      requireAdmin(actor);
      return readPage(rows, first, after);
    },
  },
  // A Mercurius loader batches within one request, which the batcher does already.
  Order: { customer: ({ customerId }: OrderRow) => findCustomer(customerId) },
});
