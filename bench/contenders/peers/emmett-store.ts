import { CommandHandler, projections, type Event } from '@event-driven-io/emmett';
import { getMongoDBEventStore, mongoDBInlineProjection } from '@event-driven-io/emmett-mongodb';
import { MongoClient } from 'mongodb';
import type { PlacedOrder } from '../../data/orders.js';
import { namespace } from '../baseline/host.js';
import { DATABASE, ORDER_INDEXES, orderRow, type OrderRow } from '../baseline/rows.js';

export type OrderPlaced = Event<'OrderPlaced', Pick<PlacedOrder, keyof PlacedOrder>>;
export type ProductEvent =
  Event<'ProductAdded', { name: string; price: string; quantity: number }> | Event<'StockAdded', { quantity: number }>;
export type Stock = { available: number };

const evolveStock = (stock: Stock | null, { data }: ProductEvent): Stock => ({
  available: (stock?.available ?? 0) + data.quantity,
});

export const store = getMongoDBEventStore({
  client: new MongoClient(process.env.MONGODB_URI!, {
    readConcern: { level: 'majority' },
    writeConcern: { w: 'majority', journal: true },
  }),
  storage: { type: 'COLLECTION_PER_STREAM_TYPE', databaseName: namespace.cluster.database(DATABASE).name },
  projections: projections.inline([
    mongoDBInlineProjection({
      name: 'order',
      canHandle: ['OrderPlaced'],
      evolve: (_: OrderRow | null, { data }: OrderPlaced) => orderRow(data),
    }),
    mongoDBInlineProjection({ name: 'product', canHandle: ['ProductAdded', 'StockAdded'], evolve: evolveStock }),
  ]),
});

const inProjection = (keys: object): Record<string, 1 | -1> =>
  Object.fromEntries(Object.entries(keys).map(([field, way]) => [`projections.order.${field}`, way]));
await (await store.collectionFor('order')).createIndexes(ORDER_INDEXES.map((keys) => ({ key: inProjection(keys) })));

export const handleProduct = CommandHandler<Stock | null, ProductEvent>({
  evolve: evolveStock,
  initialState: () => null,
});
