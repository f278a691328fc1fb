import { Publisher } from '../../dist/kafka/publisher.js';
import { BARE, startMessaging } from '../contenders/messaging/programs.js';
import { INPUT, OUTPUT } from '../contenders/messaging/topics.js';
import type { Contender } from '../harness/contender.js';
import type { Job } from '../harness/job.js';
import { stopwatch } from '../harness/stopwatch.js';
import { until } from '../harness/until.js';

/** Freezes a contender, fills its topic, and times it from the thaw until the outputs are committed. */
async function processingRate(
  { child, namespace: { brokers } }: Contender,
  backlog: number,
): Promise<{ rate: number }> {
  const records = Array.from({ length: backlog }, (_, index) => ({
    key: `line-${index}`,
    value: `line ${index} `.padEnd(100, 'all streams lead to kafka '),
  }));
  // Transaction markers take offsets too, but a few dozen do not show against a full backlog.
  const written = async (): Promise<number> =>
    (await brokers.offsetRanges(OUTPUT)).reduce((sum, { high }) => sum + high, 0);
  await brokers.ensureTopic(OUTPUT);
  const before = await written();
  const publisher = new Publisher(brokers);
  child.freeze();
  await publisher.send(INPUT, records).finally(() => publisher.close());
  const elapsed = stopwatch();
  child.thaw();
  await until('the outputs', async () => (await written()) >= before + backlog);
  return { rate: backlog / elapsed() };
}

export default (async (bench) => {
  const { rate } = await bench.rounds(await startMessaging(bench), (one) => processingRate(one, bench.scale.orders));
  return [
    {
      title: 'Records through a processor',
      unit: '/s',
      samples: rate,
      targets: [{ name: 'goal', against: BARE, atLeast: 0.7 }],
    },
  ];
}) satisfies Job;
