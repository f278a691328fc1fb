import { textbook } from '../contenders/baselines.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Job, Target } from '../harness/job.js';
import { backlogFor, catchUpRate } from '../measures/catch-up-rate.js';
import { growth, TENTH } from '../measures/growth.js';
import { rebuild } from '../measures/rebuild.js';
import { number } from '../report/wording.js';

const FASTER: Target[] = [{ name: 'goal', against: 'textbook', atLeast: 20 }];

export default (async (bench) => {
  const { orders, warmUp } = bench.scale;
  const { namespace } = await seededTidemark(bench);
  const replayer = await bench.start(textbook);
  const replay = (): Promise<Record<string, number>> =>
    bench.turn(replayer, () => catchUpRate(replayer, backlogFor('textbook', bench.scale)));
  if (warmUp) await replay();

  const entrants = { tidemark: async () => ({ ...(await rebuild(bench, namespace, orders)) }), textbook: replay };
  const small = await bench.rounds<() => Promise<Record<string, number>>, string>(entrants, (run) => run(), {
    warmUp: 0,
  });
  const large = (await seededTidemark(bench, 10 * orders)).rebuild;
  return [
    { title: `Rebuild of ${number(orders)} events`, unit: '/s', samples: small.rate!, targets: FASTER },
    {
      title: `Rebuild of ${number(10 * orders)} events`,
      unit: '/s',
      samples: { ...small.rate, tidemark: [large.rate] },
      targets: FASTER,
    },
    growth(`Peak memory, rebuilding ${number(10 * orders)} events`, 'MB', {
      tidemark: [large.peakMb],
      [TENTH]: small.peakMb!.tidemark!,
    }),
  ];
}) satisfies Job;
