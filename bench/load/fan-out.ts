import { customerId } from '../data/orders.js';
import { customerBearers, operatorBearers } from './callers.js';
import { withClient } from './client.js';
import { orderPlacements } from './order-requests.js';
import { closedLoop } from './pacing.js';
import { Subscriber } from './subscriber.js';
import { defineWorkload } from './workload.js';

/** Past this the sockets are closed, which fails whatever still waits. */
const GIVE_UP_SECONDS = 120;

interface Options {
  readonly url: string;
  readonly subscribers: number;
  /** How many customers they are spread over. Each must have a row already. */
  readonly rows: number;
  readonly callers: number;
  readonly seconds: number;
}

/**
 * Deliveries a second, and how many orders made them. A row's first subscriber is its customer, and the rest are
 * admins. A wave changes each row once and ends when every subscriber has the new row, so that a contender which skips
 * rows for slow readers delivers as many as one that does not.
 */
export default defineWorkload(import.meta.url, ({ url, subscribers: total, rows, callers, seconds }: Options) =>
  withClient(url, async (send) => {
    const [placement, bearers, operator] = [await orderPlacements(), await customerBearers(), await operatorBearers()];
    const subscribers: Subscriber[] = [];
    const counts: number[] = [];
    const close = (): void => subscribers.forEach((subscriber) => subscriber.close());
    const timer = setTimeout(close, (GIVE_UP_SECONDS + seconds) * 1000);
    try {
      await closedLoop({ callers, seconds: Infinity, count: total }, async (index) => {
        const id = customerId(index % rows);
        subscribers[index] = new Subscriber(url, id);
        counts[index] = await subscribers[index].subscribe(index < rows ? bearers.get(id)! : operator(index));
      });
      const waves = await closedLoop({ callers: 1, seconds }, async (wave) => {
        await closedLoop({ callers, seconds: Infinity, count: rows }, (index) => send(placement(index)));
        for (const [index, subscriber] of subscribers.entries()) await subscriber.reach(counts[index]! + wave + 1);
      });
      return { perSecond: (waves.count * total) / waves.seconds, orders: waves.count * rows };
    } finally {
      clearTimeout(timer);
      close();
    }
  }),
);
