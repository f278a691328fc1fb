import { startStandIns } from '../../dist/local-servers/stand-in.js';
import { notificationsModule } from '../../modules/notifications/index.js';
import { paymentsModule } from '../../modules/payments/index.js';
import { shippingModule } from '../../modules/shipping/index.js';
import { tidemark } from '../contenders/tidemark.js';
import { SUBJECT, type Job } from '../harness/job.js';
import sagas from '../load/sagas.js';

const MODULES = ['orders', 'inventory', 'payments', 'shipping', 'notifications'];
const SPREAD = 'products spread out';
const VISIBLE = 'write to visible';

export default (async (bench) => {
  // A saga is many steps long, so it takes more callers and more time to fill the pipeline than one command does.
  const [callers, seconds] = [4 * bench.scale.callers, 3 * bench.scale.seconds];
  const standIns = await startStandIns([paymentsModule, shippingModule, notificationsModule], {});
  bench.defer(() => standIns.close());
  const program = tidemark({ modules: MODULES, env: standIns.settings });
  const alone = { products: 1, callers: 1, seconds };

  // Neither contender is frozen between rounds, which would throw its consumers out of their groups.
  const { loaded, idle } = await bench.fresh(program, bench.namespace(), async ({ url }) => ({
    loaded: await bench.rounds({ [SUBJECT]: 1, [SPREAD]: callers }, (products) =>
      bench.load(sagas, { url, until: 'COMPLETED', products, callers, seconds }),
    ),
    idle: await bench.rounds({ [SUBJECT]: url }, () => bench.load(sagas, { url, until: 'COMPLETED', ...alone })),
  }));
  const visible = await bench.fresh(tidemark(), bench.namespace(), ({ url }) =>
    bench.rounds({ [VISIBLE]: url }, () => bench.load(sagas, { url, until: 'PLACED', ...alone })),
  );

  return [
    {
      title: `Completed sagas on one hot product, ${callers} callers`,
      unit: '/s',
      samples: loaded.perSecond,
      targets: [{ name: 'first target', against: SPREAD, atLeast: 1 / 2 }],
    },
    {
      title: `Time to COMPLETED on one hot product, ${callers} callers, median`,
      unit: 'ms',
      samples: loaded.median,
      targets: [],
    },
    {
      title: 'Time to COMPLETED when idle, median',
      unit: 'ms',
      samples: { ...idle.median, ...visible.median },
      targets: [{ name: 'first target', against: VISIBLE, atMost: 15 }],
    },
  ];
}) satisfies Job;
