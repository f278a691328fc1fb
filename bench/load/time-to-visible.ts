import { Namespace } from '../harness/namespace.js';
import { quantile } from '../harness/quantile.js';
import { until } from '../harness/until.js';
import { adminBearer } from './callers.js';
import { withClient, type Send } from './client.js';
import { orderPlacements, readOrder } from './order-requests.js';
import { fixedRate } from './pacing.js';
import { defineWorkload } from './workload.js';

interface Options {
  readonly url: string;
  readonly perSecond: number;
  readonly seconds: number;
  readonly rows: { readonly env: NodeJS.ProcessEnv; readonly database: string; readonly orders: string };
}

async function whenReadable(send: Send, authorization: string, id: string): Promise<number> {
  const request = { authorization, body: readOrder({ id }), expected: [] };
  await until(`the order ${id}`, async () => (await send(request)).includes(`"id":"${id}"`), { everyMs: 1 });
  return performance.now();
}

/**
 * Milliseconds from when an order was due to be sent until a query has returned it. Polling would load a slow contender
 * most, so a change stream on the contender's rows says when to ask.
 */
export default defineWorkload(import.meta.url, ({ url, rows, ...rate }: Options) =>
  withClient(url, async (send) => {
    const [placement, authorization] = [await orderPlacements(), await adminBearer()];
    const namespace = new Namespace(rows.env);
    try {
      const database = await namespace.cluster.database(rows.database).native();
      const changes = database
        .collection<{ _id: string }>(rows.orders)
        .watch<{ _id: string }, { documentKey: { _id: string } }>([{ $project: { documentKey: 1 } }]);
      const visible = new Map<string, Promise<number>>();
      let failure: Error | undefined;
      const fail = (error: Error): number => ((failure ??= error), NaN);
      changes.on('error', fail).on('change', ({ documentKey: { _id } }) => {
        if (!visible.has(_id)) visible.set(_id, whenReadable(send, authorization, _id).catch(fail));
      });
      await until('the change stream to open', () => Boolean(failure ?? changes.resumeToken));

      const placed = await fixedRate(rate, async (index, dueAt) => {
        return { dueAt, id: /"orderId":"([^"]+)"/.exec(await send(placement(index)))![1]! };
      });
      await until('every row', () => failure !== undefined || placed.every(({ id }) => visible.has(id)));
      const times = await Promise.all(placed.map(async ({ id, dueAt }) => (await visible.get(id))! - dueAt));
      await changes.close();
      if (failure) throw failure;
      return { median: quantile(times, 0.5), p99: quantile(times, 0.99), orders: placed.length };
    } finally {
      await namespace.close();
    }
  }),
);
