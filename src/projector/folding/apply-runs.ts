import type { Run } from '../../consumer/runs.js';
import type { Projection } from '../../model/projection.js';
import { backoff, pause } from '../../concurrency/retry.js';
import type { Replay } from '../../outbox/replay.js';
import type { RowStore } from '../../rows/row-store.js';
import type { Stop } from './fold-batch.js';
import { readRound, writesOf } from './read-round.js';
import { afterConflict, foldRound, newBatch } from './round.js';

export interface ApplyOptions {
  readonly projection: Projection;
  readonly store: RowStore;
  readonly replay: Replay;
  /** Resolves when the generation may be written to. */
  readonly writable: () => Promise<void>;
}

/**
 * Folds these runs into the rows, and returns the streams that stopped at a bad event. After any failure or conflict,
 * the next round reads everything again. That is safe, since events that were applied are then dropped as repeats. The
 * decisions are in `round.ts`.
 */
export async function applyRuns(options: ApplyOptions, runs: readonly Run[]): Promise<Map<string, Stop>> {
  const { projection, store } = options;
  let batch = newBatch(runs);
  while (batch.pending.length > 0) {
    const read = await readRound(options, store, batch);
    const outcome = foldRound(projection, read.round, read.rows);
    batch = outcome.next;
    if (outcome.kind !== 'folded') continue;

    await options.writable();
    const { rows, checkpoints } = writesOf(store, read, outcome.rows);
    if (await store.write(rows, checkpoints)) continue;

    const conflict = afterConflict(projection, read.round);
    if (conflict.kind === 'split') {
      const stops = new Map(conflict.stops);
      for (const half of conflict.halves) {
        for (const [stream, stop] of await applyRuns(options, half)) stops.set(stream, stop);
      }
      return stops;
    }
    batch = conflict.next;
    if (batch.conflicts > 1) await pause(backoff(batch.conflicts, 1, 50));
  }
  return new Map(batch.stops);
}
