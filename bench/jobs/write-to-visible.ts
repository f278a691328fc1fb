import { eagerTextbook, limit, textbook } from '../contenders/baselines.js';
import { forEachCheckout } from '../contenders/checkouts.js';
import { tidemark } from '../contenders/tidemark.js';
import type { Job } from '../harness/job.js';
import timeToVisible from '../load/time-to-visible.js';
import { orderRate } from '../measures/order-rate.js';
import { expectOrders } from '../measures/projection.js';

export default (async (bench) => {
  const { seconds, warmUp } = bench.scale;
  const tidemarks = await forEachCheckout(bench, (checkout) => tidemark({ checkout }));
  const programs = { ...tidemarks, textbook, 'textbook, 10 ms poll': eagerTextbook, limit };
  const contenders = await bench.startAll(programs);
  // The low rate below would take long to warm a contender's code.
  for (const contender of warmUp ? Object.values(contenders) : []) {
    await bench.turn(contender, () => orderRate(bench, contender, { seconds: warmUp }));
  }
  const peak = await bench.turn(contenders.textbook, (contender) => orderRate(bench, contender));
  const perSecond = Math.ceil(peak.projected / 2);

  const { median, p99 } = await bench.compare(contenders, async (contender) => {
    const { url, program, namespace } = contender;
    const rows = { ...(await program.readModels(namespace)), env: namespace.env };
    const untilHandled = await expectOrders(contender);
    const { orders, ...times } = await bench.load(timeToVisible, { url, rows, perSecond, seconds: 1.5 * seconds });
    await untilHandled(orders);
    return times;
  });
  return [
    {
      title: `Write to visible at ${perSecond}/s, median`,
      unit: 'ms',
      samples: median,
      targets: [
        { name: 'first target', against: 'textbook', atMost: 1 / 10 },
        { name: 'goal', against: 'textbook', atMost: 1 / 20 },
        { name: 'goal', against: 'limit', atMost: 2 },
      ],
    },
    {
      title: `Write to visible at ${perSecond}/s, p99`,
      unit: 'ms',
      samples: p99,
      targets: [{ name: 'goal', against: 'textbook', atMost: 1 / 10 }],
    },
  ];
}) satisfies Job;
