import { randomUUID } from 'node:crypto';
import { batchingEmmett, emmett } from '../contenders/baselines.js';
import { forEachCheckout, noSlowerThanOther } from '../contenders/checkouts.js';
import { tidemark } from '../contenders/tidemark.js';
import type { Job, Target } from '../harness/job.js';
import addStock from '../load/add-stock.js';

const BATCHING = 'emmett, batching';

export default (async (bench) => {
  const { callers } = bench.scale;
  const rate = async (url: string, callers: number, seconds: number): Promise<number> => {
    const done = await bench.load(addStock, { url, productId: randomUUID(), callers, seconds });
    return done.count / done.projectedSeconds;
  };
  const tidemarks = await forEachCheckout(bench, (checkout) => tidemark({ modules: ['inventory'], checkout }));
  const contenders = await bench.startAll({ ...tidemarks, emmett, [BATCHING]: batchingEmmett });
  const { crowd, alone } = await bench.compare(contenders, async ({ url }, _, seconds) => ({
    crowd: await rate(url, callers, seconds),
    alone: await rate(url, 1, bench.scale.seconds / 2),
  }));
  const targets: Target[] = [{ name: 'goal', against: BATCHING, atLeast: 2 }, ...noSlowerThanOther(bench)];
  return [
    {
      title: `Commands on one stream, ${callers} callers`,
      unit: '/s',
      samples: crowd,
      targets: [{ name: 'goal', against: 'emmett', atLeast: 10 }, ...targets],
    },
    { title: 'Commands on one stream, one caller', unit: '/s', samples: alone, targets },
  ];
}) satisfies Job;
