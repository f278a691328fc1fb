import { tidemark } from '../contenders/tidemark.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Job } from '../harness/job.js';
import { usageOf } from '../harness/usage.js';
import readOrders from '../load/read-orders.js';
import { growth, TENTH } from '../measures/growth.js';
import { orderRate } from '../measures/order-rate.js';
import { number } from '../report/wording.js';

/** It adds to the shared sample orders, so its name sorts after those of the jobs that count on them. */
export default (async (bench) => {
  const { orders, callers } = bench.scale;
  const sizes: Record<string, number> = { tidemark: 10 * orders, [TENTH]: orders };
  const contenders = {
    tidemark: await bench.start(tidemark(), (await seededTidemark(bench, 10 * orders)).namespace),
    [TENTH]: await bench.start(tidemark(), (await seededTidemark(bench)).namespace),
  };
  const { read, write, memory } = await bench.compare(contenders, async (contender, name, seconds) => {
    const { url, child } = contender;
    const reads = await bench.load(readOrders, { url, orders: sizes[name]!, callers, seconds, spread: 'uniform' });
    // Few enough that the smaller store stays close to a tenth.
    const { projected } = await orderRate(bench, contender, { count: Math.ceil(orders / 40) });
    return { read: 1e6 / reads, write: 1e6 / projected, memory: usageOf(child.pid).residentMb };
  });
  const stored = `with ${number(10 * orders)} orders`;
  return [
    growth(`Time per point read ${stored}`, 'µs', read),
    growth(`Time per order ${stored}`, 'µs', write),
    growth(`Memory ${stored}`, 'MB', memory),
  ];
}) satisfies Job;
