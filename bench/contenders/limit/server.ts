import { createServer, type Server } from 'node:http';
import type { Actor } from '../../../dist/model/actor.js';
import type { OrderInput, PlacedOrder } from '../../data/orders.js';
import { actorOf } from '../baseline/host.js';
import { decideOrder, ownOrder, placementOf, requireAdmin } from '../baseline/orders.js';
import { batchedReads, readPage } from '../baseline/reads.js';
import type { OrderRow, Rows } from '../baseline/rows.js';

interface Variables {
  readonly input: OrderInput;
  readonly id: string;
  readonly first: number;
  readonly after?: string;
}

function selected({ _id, customerId, status, totalAmount, placedAt, lastAppliedVersion, items }: OrderRow): object {
  return { id: _id, customerId, status, totalAmount, placedAt, lastAppliedVersion, items };
}

/** Answers the benchmark's operations by their names, with no GraphQL. Reads by id share round trips. */
export function bareServer(rows: Rows, store: (order: PlacedOrder) => Promise<void>): Server {
  const { findOrder, findCustomer } = batchedReads(rows);

  const operations: Record<string, (variables: Variables, actor: Actor) => Promise<object>> = {
    async PlaceOrder({ input }, actor) {
      const order = decideOrder(actor, input);
      await store(order);
      return { placeOrder: placementOf(order) };
    },
    async ReadOrder({ id }, actor) {
      const order = ownOrder(actor, await findOrder(id));
      return { order: order && selected(order) };
    },
    async ReadPage({ first, after }, actor) {
      requireAdmin(actor);
      const page = await readPage(rows, first, after);
      const customers = await Promise.all(page.nodes.map(({ customerId }) => findCustomer(customerId)));
      const nodes = customers.map((found, index) => {
        const customer = found && { id: found.id, orderCount: found.orderCount, totalSpent: found.totalSpent };
        return Object.assign(selected(page.nodes[index]!), { customer });
      });
      return { orders: { ...page, nodes } };
    },
  };

  async function answer(authorization: string | undefined, body: string): Promise<object> {
    const actor = await actorOf(authorization);
    const { operationName, variables } = JSON.parse(body) as { operationName: string; variables: Variables };
    return { data: await operations[operationName]!(variables, actor) };
  }

  return createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      void answer(request.headers.authorization, Buffer.concat(chunks).toString())
        .catch((error: unknown) => ({ errors: [{ message: String(error) }] }))
        .then((result) => response.setHeader('content-type', 'application/json').end(JSON.stringify(result)));
    });
  });
}
