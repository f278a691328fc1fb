import { setTimeout as sleep } from 'node:timers/promises';
import { tidemark } from '../contenders/tidemark.js';
import type { Job } from '../harness/job.js';
import { stopwatch } from '../harness/stopwatch.js';
import { usageOf } from '../harness/usage.js';
import { timerRate } from '../measures/timer-rate.js';

export default (async (bench) => {
  const { cpu, memory } = await bench.fresh(tidemark(), bench.namespace(), ({ child }) =>
    bench.rounds({ tidemark: child.pid }, async (pid, _, seconds) => {
      const [before, elapsed] = [usageOf(pid), stopwatch()];
      await sleep(3000 * seconds);
      const { cpuSeconds, residentMb } = usageOf(pid);
      return { cpu: (100 * (cpuSeconds - before.cpuSeconds)) / elapsed(), memory: residentMb };
    }),
  );
  const timers = await timerRate(bench, tidemark());
  return [
    { title: 'Idle CPU, all roles', unit: '% of a core', samples: cpu, targets: [{ name: 'goal', atMost: 5 }] },
    { title: 'Idle memory, all roles', unit: 'MB', samples: memory, targets: [{ name: 'goal', atMost: 300 }] },
    // Left to itself, kafkajs arms a timer every millisecond on each connection.
    { title: 'Timers armed when idle', unit: '/s', samples: timers, targets: [{ name: 'goal', atMost: 500 }] },
  ];
}) satisfies Job;
