import { Bank, PER_MESSAGE, untilVisible } from '../contenders/postgres/bank.js';
import type { Contender } from '../harness/contender.js';
import type { Job } from '../harness/job.js';
import { quantile } from '../harness/quantile.js';
import { stopwatch } from '../harness/stopwatch.js';
import { withPeakMemory } from '../measures/peak-memory.js';

const TENTH = 'a tenth of the rows';

async function measure(
  bank: Bank,
  contender: Contender,
  seconds: number,
): Promise<{ rate: number; visibleMs: number }> {
  // It also shows that the contender is back in its group.
  await untilVisible(contender, await bank.mark());
  const times: number[] = [];
  for (const elapsed = stopwatch(); elapsed() < seconds / 2;) {
    const one = stopwatch();
    await untilVisible(contender, await bank.mark());
    times.push(one() * 1000);
  }
  contender.child.freeze();
  const { changes, mark } = await bank.changeAll();
  const elapsed = stopwatch();
  contender.child.thaw();
  await untilVisible(contender, mark);
  return { rate: changes / elapsed(), visibleMs: quantile(times, 0.5) };
}

export default (async (bench) => {
  const { orders: rows, seconds } = bench.scale;
  const bank = await Bank.open(bench);
  // Both sizes get as many changes, since the heap takes that long to reach its level, whatever is in it.
  const peakAt = (size: number): Promise<number> =>
    bench.turn(bank.contenders.tidemark!, async (contender) => {
      await bank.growTo(size);
      await untilVisible(contender, await bank.mark());
      const changeAll = async (): Promise<void> => {
        for (let done = 0; done < rows; done += size) await untilVisible(contender, (await bank.changeAll()).mark);
      };
      return (await withPeakMemory(contender, changeAll)).peakMb;
    });

  const small = await peakAt(rows / 10);
  const { rate, visibleMs } = await bench.compare(bank.contenders, (contender) => measure(bank, contender, seconds));
  return [
    {
      title: 'PostgreSQL changes caught up from Kafka',
      unit: '/s',
      samples: rate,
      targets: [{ name: 'goal', against: PER_MESSAGE, atLeast: 5 }],
    },
    { title: 'From a PostgreSQL commit to visible, median', unit: 'ms', samples: visibleMs, targets: [] },
    {
      title: `Peak memory while every account of ${rows} rows changes`,
      unit: 'MB',
      samples: { tidemark: [await peakAt(rows)], [TENTH]: [small] },
      targets: [{ name: 'goal', against: TENTH, atMost: 1.3 }],
    },
  ];
}) satisfies Job;
