import { EventEmitter } from 'node:events';
import { buildSchema } from 'graphql';
import { PubSub } from 'graphql-subscriptions';
import { useServer } from 'graphql-ws/use/ws';
import { WebSocketServer } from 'ws';
import { requireOwner, type Actor } from '../../../dist/model/actor.js';
import { actorOf, address, namespace } from '../baseline/host.js';
import { batchedReads, readCustomers } from '../baseline/reads.js';
import { openRows } from '../baseline/rows.js';
import { startPipeline } from '../limit/pipeline.js';
import { bareServer } from '../limit/server.js';
import { compiledSubscriptions } from './compiled-subscriptions.js';
import { typeDefs } from './schema.js';

const rows = await openRows(namespace);
const pubsub = new PubSub({ eventEmitter: new EventEmitter().setMaxListeners(0) });
const { findCustomer } = batchedReads(rows);

// Orders take the limit's path, so that the writes cost this peer as little as they can.
const store = await startPipeline(rows, async (orders) => {
  const ids = orders.map(({ customerId }) => customerId);
  for (const row of await readCustomers(rows, ids)) await pubsub.publish(row!.id, { customerUpdated: row });
});

/** The row as it stands, then the PubSub's. A generator could not be ended while it waits, and would leak listeners. */
function customerUpdated(
  _: unknown,
  { id }: { id: string },
  { actor }: { actor: Actor },
): AsyncIterableIterator<unknown> {
  requireOwner(actor, id);
  const changes = pubsub.asyncIterableIterator(id);
  const iterator: AsyncIterableIterator<unknown> = {
    async next() {
      iterator.next = () => changes.next();
      return { value: { customerUpdated: await findCustomer(id) }, done: false };
    },
    return: () => changes.return(),
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}

const schema = buildSchema(typeDefs);
schema.getSubscriptionType()!.getFields().customerUpdated!.subscribe = customerUpdated;

const server = bareServer(rows, store);
useServer<{ authorization?: string }>(
  {
    ...compiledSubscriptions(schema),
    context: async ({ connectionParams }) => ({ actor: await actorOf(connectionParams?.authorization) }),
  },
  new WebSocketServer({ server, path: '/graphql' }),
);
server.listen(address);
