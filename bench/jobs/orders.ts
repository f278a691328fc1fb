import { emmett, limit, textbook } from '../contenders/baselines.js';
import { forEachCheckout, noSlowerThanOther } from '../contenders/checkouts.js';
import { tidemark } from '../contenders/tidemark.js';
import type { Job } from '../harness/job.js';
import { orderRate } from '../measures/order-rate.js';

export default (async (bench) => {
  const tidemarks = await forEachCheckout(bench, (checkout) => tidemark({ checkout }));
  const contenders = await bench.startAll({ ...tidemarks, textbook, emmett, limit });
  const { projected, acknowledged } = await bench.compare(contenders, (contender, _, seconds) =>
    orderRate(bench, contender, { seconds }),
  );
  return [
    {
      title: 'Orders, acknowledged and projected',
      unit: '/s',
      samples: projected,
      targets: [
        { name: 'first target', against: 'textbook', atLeast: 5 },
        { name: 'goal', against: 'textbook', atLeast: 10 },
        { name: 'goal', against: 'emmett', atLeast: 2 },
        ...noSlowerThanOther(bench),
      ],
    },
    { title: 'Orders, acknowledged only', unit: '/s', samples: acknowledged, targets: [] },
  ];
}) satisfies Job;
