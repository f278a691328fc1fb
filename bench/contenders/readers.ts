import { seededBaseline } from '../data/seed-baseline.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Bench } from '../harness/bench.js';
import type { Contender } from '../harness/contender.js';
import { limit, mercurius, textbook } from './baselines.js';
import { forEachCheckout } from './checkouts.js';
import { tidemark } from './tidemark.js';

/** Starts the contenders of the read jobs, each on its own copy of the sample orders. */
export async function startReaders(bench: Bench): Promise<Record<string, Contender>> {
  const baselines: Record<string, Contender> = {};
  for (const [name, program] of Object.entries({ textbook, mercurius, limit })) {
    baselines[name] = await bench.start(program, await seededBaseline(bench, name));
  }
  const tidemarks = await forEachCheckout(bench, async (checkout) =>
    bench.start(tidemark({ checkout }), (await seededTidemark(bench, bench.scale.orders, checkout)).namespace),
  );
  return { ...tidemarks, ...baselines };
}
