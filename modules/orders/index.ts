import { defineModule } from 'tidemark';
import { customers } from './customers.js';
import { examples } from './examples.js';
import { order } from './order.js';
import { orders } from './orders.js';
import { orderDeadlines, orderProgress, stepDeadline } from './reactions.js';
import { customerResolvers, orderResolvers } from './resolvers.js';

export const ordersModule = defineModule({
  name: 'orders',
  aggregates: [order],
  projections: [orders, customers],
  reactions: [orderProgress, orderDeadlines],
  settings: [stepDeadline],
  resolvers: [orderResolvers, customerResolvers],
  examples,
  pages: { '/shop': new URL('shop/dist/', import.meta.url) },
});
