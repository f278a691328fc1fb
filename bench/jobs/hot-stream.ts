import { randomUUID } from 'node:crypto';
import { emmett } from '../contenders/baselines.js';
import { tidemark } from '../contenders/tidemark.js';
import type { Job } from '../harness/job.js';
import addStock from '../load/add-stock.js';

export default (async (bench) => {
  const { callers } = bench.scale;
  const rate = async (url: string, callers: number, seconds: number): Promise<number> => {
    const done = await bench.load(addStock, { url, productId: randomUUID(), callers, seconds });
    return done.count / done.projectedSeconds;
  };
  const contenders = await bench.startAll({ tidemark: tidemark({ modules: ['inventory'] }), emmett });
  const { crowd, alone } = await bench.compare(contenders, async ({ url }, _, seconds) => ({
    crowd: await rate(url, callers, seconds),
    alone: await rate(url, 1, bench.scale.seconds / 2),
  }));
  return [
    {
      title: `Commands on one stream, ${callers} callers`,
      unit: '/s',
      samples: crowd,
      targets: [{ name: 'goal', against: 'emmett', atLeast: 10 }],
    },
    { title: 'Commands on one stream, one caller', unit: '/s', samples: alone, targets: [] },
  ];
}) satisfies Job;
