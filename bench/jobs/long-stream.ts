import { tidemark } from '../contenders/tidemark.js';
import type { Namespace } from '../harness/namespace.js';
import type { Job } from '../harness/job.js';
import { usageOf } from '../harness/usage.js';
import addStock from '../load/add-stock.js';
import { growth, TENTH } from '../measures/growth.js';
import { number } from '../report/wording.js';

const SEED_SECONDS = 600;

export default (async (bench) => {
  const { orders: events, callers } = bench.scale;
  const program = tidemark({ modules: ['inventory'] });
  const secondsEach = async (url: string, productId: string, count: number): Promise<number> =>
    (await bench.load(addStock, { url, productId, callers, count, seconds: SEED_SECONDS })).seconds / count;
  const seeded = async (length: number): Promise<Namespace> => {
    const namespace = bench.namespace();
    await bench.fresh(program, namespace, ({ url }) => secondsEach(url, 'long', length));
    return namespace;
  };

  const count = Math.ceil(events / 100);
  // A new process each turn, since a cached state would hide the stream's length.
  const { first, later, memory } = await bench.rounds(
    { tidemark: await seeded(events), [TENTH]: await seeded(events / 10) },
    (namespace) =>
      bench.fresh(program, namespace, async ({ url, child }) => {
        await secondsEach(url, 'warm-up', 2 * count);
        return {
          first: 1e3 * (await secondsEach(url, 'long', 1)),
          later: 1e6 * (await secondsEach(url, 'long', count)),
          memory: usageOf(child.pid).residentMb,
        };
      }),
    { warmUp: 0 },
  );
  const stream = `a stream of ${number(events)} events`;
  return [
    growth(`First command on ${stream}`, 'ms', first),
    growth(`Time per command on ${stream}`, 'µs', later),
    growth(`Memory with ${stream}`, 'MB', memory),
  ];
}) satisfies Job;
