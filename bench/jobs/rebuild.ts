import { textbook } from '../contenders/baselines.js';
import { forEachCheckout, noSlowerThanOther } from '../contenders/checkouts.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Job, Target } from '../harness/job.js';
import { backlogFor, catchUpRate } from '../measures/catch-up-rate.js';
import { growth, TENTH } from '../measures/growth.js';
import { rebuild } from '../measures/rebuild.js';
import { number } from '../report/wording.js';

type Run = () => Promise<Record<string, number>>;

const FASTER: Target[] = [{ name: 'goal', against: 'textbook', atLeast: 20 }];

export default (async (bench) => {
  const { orders, warmUp } = bench.scale;
  const rebuilders = await forEachCheckout(bench, async (checkout): Promise<Run> => {
    const { namespace } = await seededTidemark(bench, orders, checkout);
    return async () => ({ ...(await rebuild(bench, namespace, orders, checkout)) });
  });
  const replayer = await bench.start(textbook);
  const replay: Run = () => bench.turn(replayer, () => catchUpRate(replayer, backlogFor('textbook', bench.scale)));
  if (warmUp) await replay();

  const small = await bench.rounds({ ...rebuilders, textbook: replay }, (run) => run(), { warmUp: 0 });
  const large = (await seededTidemark(bench, 10 * orders)).rebuild;
  return [
    {
      title: `Rebuild of ${number(orders)} events`,
      unit: '/s',
      samples: small.rate!,
      targets: [...FASTER, ...noSlowerThanOther(bench)],
    },
    {
      title: `Rebuild of ${number(10 * orders)} events`,
      unit: '/s',
      samples: { tidemark: [large.rate], ...(small.rate!.textbook && { textbook: small.rate!.textbook }) },
      targets: FASTER,
    },
    growth(`Peak memory, rebuilding ${number(10 * orders)} events`, 'MB', {
      tidemark: [large.peakMb],
      [TENTH]: small.peakMb!.tidemark!,
    }),
  ];
}) satisfies Job;
