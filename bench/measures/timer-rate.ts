import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import type { Bench } from '../harness/bench.js';
import type { Program } from '../harness/contender.js';
import { SUBJECT, type Samples } from '../harness/job.js';
import { stopwatch } from '../harness/stopwatch.js';

const COUNTER = new URL('../contenders/count-timers.ts', import.meta.url).href;

/** Timers that an idle program arms a second. Counting slows every promise, so it gets a process of its own. */
export async function timerRate(bench: Bench, program: Program): Promise<Samples> {
  const port = await getPort({ host: '127.0.0.1' });
  const counted: Program = {
    ...program,
    args: ['--import', 'tsx', '--import', COUNTER, ...program.args],
    env: { ...program.env, TIMERS_PORT: String(port) },
  };
  const armed = async (): Promise<number> => Number(await (await fetch(`http://127.0.0.1:${port}`)).text());
  const measure = async (): Promise<{ rate: number }> => {
    const [before, elapsed] = [await armed(), stopwatch()];
    await sleep(1000 * bench.scale.seconds);
    return { rate: ((await armed()) - before) / elapsed() };
  };
  const { rate } = await bench.fresh(counted, bench.namespace(), () =>
    bench.rounds({ [SUBJECT]: counted }, measure, { warmUp: 0 }),
  );
  return rate;
}
