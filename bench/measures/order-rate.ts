import type { Bench } from '../harness/bench.js';
import type { Contender } from '../harness/contender.js';
import { stopwatch } from '../harness/stopwatch.js';
import type { Pressure } from '../load/pacing.js';
import placeOrders from '../load/place-orders.js';
import { expectOrders } from './projection.js';

/** Orders a second under full load. For `projected` the clock runs until every one has its rows and its timer. */
export async function orderRate(
  bench: Bench,
  contender: Contender,
  pressure: Partial<Pressure> = {},
): Promise<{ acknowledged: number; projected: number }> {
  const { callers, seconds } = bench.scale;
  const untilHandled = await expectOrders(contender);
  const done = await bench.load(placeOrders, { url: contender.url, callers, seconds, ...pressure });
  const draining = stopwatch();
  await untilHandled(done.count);
  return { acknowledged: done.count / done.seconds, projected: done.count / (done.seconds + draining()) };
}
