import { STREAM_DOES_NOT_EXIST } from '@event-driven-io/emmett';
import { toStreamName } from '@event-driven-io/emmett-mongodb';
import type { Actor } from '../../../dist/model/actor.js';
import type { OrderInput } from '../../data/orders.js';
import { decideOrder, placementOf, requireAdmin, type Placement } from '../baseline/orders.js';
import { queueCommand, type Decide } from './emmett-queue.js';
import { store, type OrderPlaced, type Stock } from './emmett-store.js';
import { serveMercurius } from './serve-mercurius.js';

interface Context {
  readonly actor: Actor;
}

interface NewProduct {
  readonly productId: string;
  readonly name: string;
  readonly price: string;
  readonly stock: number;
}

async function changeProduct(actor: Actor, id: string, decide: Decide): Promise<object> {
  requireAdmin(actor);
  return { receipt: { version: await queueCommand(id, decide) } };
}

const Mutation = {
  /** A new stream has no state to load, so this appends directly, which saves the command handler's read. */
  async placeOrder(_: unknown, { input }: { input: OrderInput }, { actor }: Context): Promise<Placement> {
    const order = decideOrder(actor, input);
    await store.appendToStream<OrderPlaced>(toStreamName('order', order.id), [{ type: 'OrderPlaced', data: order }], {
      expectedStreamVersion: STREAM_DOES_NOT_EXIST,
    });
    return placementOf(order);
  },

  addProduct: (_: unknown, { input }: { input: NewProduct }, { actor }: Context) =>
    changeProduct(actor, input.productId, (stock) => {
      if (stock) throw new Error('The product exists.');
      return { type: 'ProductAdded', data: { name: input.name, price: input.price, quantity: input.stock } };
    }),

  addStock: (_: unknown, { productId, quantity }: { productId: string; quantity: number }, { actor }: Context) =>
    changeProduct(actor, productId, (stock) => {
      if (!stock || quantity <= 0) throw new Error('Expected a product and a quantity above 0.');
      return { type: 'StockAdded', data: { quantity } };
    }),
};

const Query = {
  product: (_: unknown, { id }: { id: string }) =>
    store.projections.inline.findOne<Stock>({ streamName: toStreamName('product', id), projectionName: 'product' }),
};

await serveMercurius({ Query, Mutation });
