import { noSlowerThanOther } from '../contenders/checkouts.js';
import { startReaders } from '../contenders/readers.js';
import type { Job } from '../harness/job.js';
import readPages from '../load/read-pages.js';

export default (async (bench) => {
  const { orders, callers } = bench.scale;
  const { rate } = await bench.compare(await startReaders(bench), async ({ url }, _, seconds) => ({
    rate: await bench.load(readPages, { url, orders, callers, seconds }),
  }));
  return [
    {
      title: 'Pages of 50 orders with their customers',
      unit: '/s',
      samples: rate,
      targets: [
        { name: 'goal', against: 'textbook', atLeast: 3 },
        { name: 'first target', against: 'mercurius', atLeast: 1 },
        { name: 'goal', against: 'mercurius', atLeast: 2 },
        ...noSlowerThanOther(bench),
      ],
    },
  ];
}) satisfies Job;
