import { tidemark } from '../contenders/tidemark.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Job } from '../harness/job.js';
import overload from '../load/overload.js';
import readPages from '../load/read-pages.js';
import { withPeakMemory } from '../measures/peak-memory.js';

const PEAK = 'at its peak';

export default (async (bench) => {
  const { orders, callers } = bench.scale;
  const contender = await bench.start(tidemark(), (await seededTidemark(bench)).namespace);
  const { url } = contender;
  const { peak, answered, refused, peakMb } = await bench.compare({ tidemark: contender }, async (_, __, seconds) => {
    const capacity = await bench.load(readPages, { url, orders, callers, seconds });
    const offered = { url, orders, perSecond: capacity * 3, seconds: bench.scale.seconds * 7 };
    const { result, peakMb: memory } = await withPeakMemory(contender, () => bench.load(overload, offered));
    return { peak: capacity, ...result, peakMb: memory };
  });
  return [
    {
      title: 'Pages answered when three times as many are asked for',
      unit: '/s',
      samples: { ...answered, [PEAK]: peak.tidemark! },
      targets: [{ name: 'goal', against: PEAK, atLeast: 0.8 }],
    },
    { title: 'Pages refused meanwhile', unit: '/s', samples: refused, targets: [] },
    { title: 'Peak memory meanwhile', unit: 'MB', samples: peakMb, targets: [] },
  ];
}) satisfies Job;
