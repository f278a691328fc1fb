import { rolesWithout, tidemark } from '../contenders/tidemark.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Job } from '../harness/job.js';
import { orderRate } from '../measures/order-rate.js';

export default (async (bench) => {
  const { orders, seconds, warmUp } = bench.scale;
  const { namespace } = await seededTidemark(bench, orders / 10);
  // With the default rest between passes, a whole turn could fall into one.
  const programs = {
    tidemark: tidemark({ env: { RECONCILE_REST_MS: '10' } }),
    'no reconciler': tidemark({ roles: rolesWithout('reconciler') }),
  };
  // A new process each turn: a frozen reconciler would count the pause as work done, and rest for it.
  const { projected } = await bench.rounds(
    programs,
    (program) =>
      bench.fresh(program, namespace, async (contender) => {
        await orderRate(bench, contender, { seconds: warmUp || seconds });
        return orderRate(bench, contender, { seconds: 4 * seconds });
      }),
    { warmUp: 0 },
  );
  return [
    {
      title: 'Orders while reconciling',
      unit: '/s',
      samples: projected,
      targets: [{ name: 'goal', against: 'no reconciler', atLeast: 0.95 }],
    },
  ];
}) satisfies Job;
