import { nextEvents, type Run } from '../consumer/runs.js';
import type { Projection } from '../model/projection.js';
import { backoff, pause } from '../model/retry.js';
import type { Replay } from '../outbox/replay.js';
import { markKeyOf, type MarkDocument, type RowDocument } from '../rows/documents.js';
import type { RowStore } from '../rows/row-store.js';
import { rowWriter } from '../rows/row-write.js';
import { foldSteps, stepsOf, type Stop } from './fold-batch.js';
import { markWrites } from './mark-writes.js';

export interface ApplyOptions {
  readonly projection: Projection;
  readonly store: RowStore;
  readonly replay: Replay;
  /** Resolves when the copy may be written to. */
  readonly writable: () => Promise<void>;
}

/**
 * Brings the rows up to these runs: read at once, fold in memory, write in one call that is guarded by what was read.
 * Whatever goes wrong on the way, the answer is to read again, since events that did apply are then dropped as repeats.
 * Returns the streams that stopped short.
 */
export async function applyRuns(options: ApplyOptions, runs: readonly Run[]): Promise<Map<string, Stop>> {
  const { projection, store, replay } = options;
  const markKey = ({ stream }: Run): string => markKeyOf(projection, stream);
  const stops = new Map<string, Stop>();
  let pending = runs;

  for (let round = 0, conflicts = 0; pending.length > 0; round++) {
    // A stream whose first event is in hand is most likely new. If it is not, its insert fails, and round 1 reads it.
    const unread = round === 0 && store.meetsNoRepeats ? pending.filter((run) => !run.events.has(1)) : pending;
    const marks = await store.readVersions(unread.map(markKey));
    const markOf = (run: Run): number => marks.get(markKey(run))?.version ?? 0;
    if (pending.some((run) => run.events.has(1) && markOf(run) > 0)) store.meetsNoRepeats = false;
    else if (round === 0) store.meetsNoRepeats = true;
    for (const run of pending) {
      if ((stops.get(run.stream)?.event.version ?? Infinity) <= markOf(run)) stops.delete(run.stream);
    }

    const events = await nextEvents(replay, pending, markOf);
    const steps = stepsOf(projection, events, stops);
    const stored = projection.gathers
      ? await store.readRows([...new Set(steps.flatMap(({ keys }) => keys))])
      : (marks as Map<string, RowDocument>);
    const rows = foldSteps(projection, steps, stored, stops);
    if (round === 0 && stops.size > 0) {
      // Events may have been folded in twice, so no stream is blamed until every mark has been read.
      stops.clear();
      continue;
    }
    if (!rows) continue;

    if (steps.length > 0) {
      await options.writable();
      const write = rowWriter(store);
      const written = await store.write(
        [...rows].map(([key, row]) => write(key, stored.get(key), row)),
        projection.gathers ? markWrites(steps, marks as Map<string, MarkDocument>) : [],
      );
      if (!written) {
        if (conflicts > 0 && projection.gathers && pending.length > 1) {
          // A large batch would lose every race for a shared row to another process's small ones, and never land.
          const middle = Math.ceil(pending.length / 2);
          for (const { stream } of pending) stops.delete(stream);
          for (const half of [pending.slice(0, middle), pending.slice(middle)]) {
            for (const [stream, stop] of await applyRuns(options, half)) stops.set(stream, stop);
          }
          return stops;
        }
        if (conflicts++ > 0) await pause(backoff(conflicts, 1, 50));
        continue;
      }
    }
    const reached = (run: Run): number => events.get(run.stream)!.at(-1)?.version ?? markOf(run);
    pending = pending.filter((run) => !stops.has(run.stream) && reached(run) < run.through);
  }
  return stops;
}
