import { noSlowerThanOther } from '../contenders/checkouts.js';
import { startReaders } from '../contenders/readers.js';
import type { Job } from '../harness/job.js';
import readOrders from '../load/read-orders.js';
import { number } from '../report/wording.js';

export default (async (bench) => {
  const { orders, callers } = bench.scale;
  const rates = await bench.compare(await startReaders(bench), async ({ url }, _, seconds) => ({
    uniform: await bench.load(readOrders, { url, orders, callers, seconds, spread: 'uniform' }),
    skewed: await bench.load(readOrders, { url, orders, callers, seconds: bench.scale.seconds, spread: 'skewed' }),
  }));
  return Object.entries(rates).map(([spread, samples]) => ({
    title: `Point reads over ${number(orders)} rows, ${spread}`,
    unit: '/s',
    samples,
    targets: [
      { name: 'first target', against: 'textbook', atLeast: 3 },
      { name: 'goal', against: 'textbook', atLeast: 4 },
      { name: 'goal', against: 'mercurius', atLeast: 2 },
      ...noSlowerThanOther(bench),
    ],
  }));
}) satisfies Job;
