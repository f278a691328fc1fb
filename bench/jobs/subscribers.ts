import { graphqlWs } from '../contenders/baselines.js';
import { forEachCheckout, noSlowerThanOther } from '../contenders/checkouts.js';
import { tidemark } from '../contenders/tidemark.js';
import type { Contender } from '../harness/contender.js';
import type { Job, Target } from '../harness/job.js';
import fanOut from '../load/fan-out.js';
import { orderRate } from '../measures/order-rate.js';
import { expectOrders } from '../measures/projection.js';
import { number } from '../report/wording.js';

export default (async (bench) => {
  const { subscribers, callers, seconds } = bench.scale;
  const tidemarks = await forEachCheckout(bench, (checkout) => tidemark({ checkout }));
  const contenders = await bench.startAll({ ...tidemarks, 'graphql-ws': graphqlWs });
  for (const contender of Object.values(contenders)) {
    await bench.turn(contender, () => orderRate(bench, contender, { count: subscribers, seconds: 120 }));
  }
  const rate = async (contender: Contender, rows: number): Promise<number> => {
    const untilHandled = await expectOrders(contender);
    const done = await bench.load(fanOut, { url: contender.url, subscribers, rows, callers, seconds: seconds / 2 });
    await untilHandled(done.orders);
    return done.perSecond;
  };
  const { one, many } = await bench.compare(contenders, async (contender) => ({
    one: await rate(contender, 1),
    many: await rate(contender, subscribers),
  }));
  const targets: Target[] = [{ name: 'goal', against: 'graphql-ws', atLeast: 2 }, ...noSlowerThanOther(bench)];
  const title = `Deliveries to ${number(subscribers)} subscribers`;
  return [
    { title: `${title} of one row`, unit: '/s', samples: one, targets },
    { title: `${title} of a row each`, unit: '/s', samples: many, targets },
  ];
}) satisfies Job;
