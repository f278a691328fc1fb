import { limit, textbook } from '../contenders/baselines.js';
import { PROJECTING, tidemark } from '../contenders/tidemark.js';
import type { Job } from '../harness/job.js';
import { backlogFor, catchUpRate } from '../measures/catch-up-rate.js';

export default (async (bench) => {
  // These events are in no log, so a reconciler would report every row.
  const contenders = await bench.startAll({ tidemark: tidemark({ roles: PROJECTING }), textbook, limit });
  const { rate } = await bench.compare(contenders, (one, name) => catchUpRate(one, backlogFor(name, bench.scale)));
  return [
    {
      title: 'Events caught up from Kafka',
      unit: '/s',
      samples: rate,
      targets: [
        { name: 'goal', against: 'textbook', atLeast: 20 },
        { name: 'goal', against: 'limit', atLeast: 0.5 },
      ],
    },
  ];
}) satisfies Job;
