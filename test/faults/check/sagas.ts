import { foldLog } from './folds.js';
import type { Event, History, Item } from './history.js';
import { indexBy } from './index-by.js';

/** By an order's events, those that its reservation may have, when only orders and inventory run. */
const ENDINGS: Record<string, string[]> = {
  'OrderPlaced OrderStockReserved': ['InventoryReserved'],
  'OrderPlaced OrderFailed': ['InventoryRefused'],
  'OrderPlaced OrderStockReserved OrderCancelled': ['InventoryReserved InventoryReleased'],
  'OrderPlaced OrderCancelled': ['InventoryReserved InventoryReleased', 'InventoryRefused'],
};

/** By its reservation's events, what an order may have done to each of its products. */
const MOVES: Record<string, string[]> = {
  InventoryReserved: ['StockReserved'],
  'InventoryReserved InventoryReleased': ['StockReserved StockReleased'],
  InventoryRefused: ['', 'StockReserved StockReleased'],
};

const typesOf = (events: readonly Event[] = []): string => events.map(({ type }) => type).join(' ');

/** Stock moves only for an order's line, by that line's quantity, and never below zero. */
function* wrongQuantities(log: readonly Event[], streams: Map<string, Event[]>): Iterable<string> {
  for (const { stream, type, data } of log.filter(({ type }) => ['StockReserved', 'StockReleased'].includes(type))) {
    const items: Item[] = streams.get(`order/${data.orderId}`)?.[0]!.data.items ?? [];
    const ordered = items.find(({ productId }) => stream === `product/${productId}`)?.quantity ?? 0;
    if (data.quantity !== ordered)
      yield `${stream} has a ${type} of ${data.quantity}, and ${data.orderId} asked for ${ordered}`;
  }
  for (const [id, states] of foldLog(log).products) {
    const oversold = states.find(({ data }) => Number(data.available) < 0);
    if (oversold) yield `product/${id} has ${oversold.data.available} units available at version ${oversold.version}`;
  }
}

export function* brokenSagas({ log }: Pick<History, 'log'>): Iterable<string> {
  const streams = indexBy(log, ({ stream }) => stream);
  const moves = indexBy(log, ({ stream, data }) => `${stream} ${data.orderId}`);
  for (const { stream, data } of log.filter(({ type }) => type === 'OrderPlaced')) {
    const id = stream.slice('order/'.length);
    const [order, reservation] = [typesOf(streams.get(stream)), typesOf(streams.get(`reservation/${id}`))];
    if (!ENDINGS[order]?.includes(reservation)) {
      yield `${stream} has [${order}] and its reservation [${reservation}]`;
      continue;
    }
    for (const { productId } of data.items as Item[]) {
      const moved = typesOf(moves.get(`product/${productId} ${id}`));
      if (!MOVES[reservation]!.includes(moved)) yield `${stream} has [${reservation}], but ${productId} has [${moved}]`;
    }
  }
  yield* wrongQuantities(log, streams);
}
