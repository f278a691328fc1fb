import { liveGeneration, PROJECTING, tidemark } from '../contenders/tidemark.js';
import type { Bench } from '../harness/bench.js';
import type { Namespace } from '../harness/namespace.js';
import { stopwatch } from '../harness/stopwatch.js';
import { until } from '../harness/until.js';
import { usageOf } from '../harness/usage.js';
import { adminBearer } from '../load/callers.js';
import { operation, withClient } from '../load/client.js';
import { untilProjected } from './projection.js';

const PROJECTIONS = ['orders', 'customers'];
const GIVE_UP_MS = 30 * 60_000;

const start = operation('mutation Rebuild($projection: String!) { rebuild(projection: $projection) { generation } }');

export interface Rebuild {
  /** Events a second. */
  readonly rate: number;
  readonly peakMb: number;
}

/** Rebuilds both read models at once in a new process, timed from the request until both new copies are live. */
export function rebuild(bench: Bench, namespace: Namespace, events: number, checkout?: string): Promise<Rebuild> {
  return bench.fresh(tidemark({ roles: PROJECTING, checkout }), namespace, async (contender) => {
    const generations = (): Promise<number[]> => Promise.all(PROJECTIONS.map((one) => liveGeneration(namespace, one)));
    const [before, authorization] = [await generations(), await adminBearer(namespace.env)];
    const requests = PROJECTIONS.map((projection) => ({ authorization, body: start({ projection }), expected: [] }));
    let peakMb = 0;
    const switched = async (): Promise<boolean> => {
      contender.child.checkRunning();
      peakMb = Math.max(peakMb, usageOf(contender.child.pid).residentMb);
      return (await generations()).every((generation, index) => generation > before[index]!);
    };

    const elapsed = stopwatch();
    await withClient(contender.url, (send) => Promise.all(requests.map(send)), '/admin/graphql');
    await until('the rebuild', switched, { everyMs: 100, withinMs: GIVE_UP_MS });
    const rate = events / elapsed();
    await untilProjected(contender, events);
    return { rate, peakMb };
  });
}
