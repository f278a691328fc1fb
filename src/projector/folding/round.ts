import type { Run } from '../../consumer/runs.js';
import type { RawEvent } from '../../model/events.js';
import type { FoldedRow } from '../../domain/fold.js';
import type { Projection } from '../../model/projection.js';
import { foldSteps, stepsOf, type Step, type Stop } from './fold-batch.js';

/**
 * A batch is applied in rounds: read, fold in memory, write. One round is the rule. Another is needed when a fold
 * throws, when another process writes first, or when a long gap is filled from the log. This is what one round leaves
 * to the next. The functions here make every decision, and neither read nor write.
 */
export interface Batch {
  /** The streams that have further to go. */
  readonly pending: readonly Run[];
  /** The streams that cannot get past some event. */
  readonly stops: ReadonlyMap<string, Stop>;
  readonly isFirstRound: boolean;
  /** How many of its writes have lost to another process's. */
  readonly conflicts: number;
}

/** The stream's checkpoint (the last version folded), as this round read it. */
export type CheckpointOf = (run: Run) => number;

/** What a round is going to fold. */
export interface Round {
  readonly batch: Batch;
  readonly steps: readonly Step[];
  readonly stops: ReadonlyMap<string, Stop>;
  /** The runs that these steps do not take to their end. */
  readonly unfinished: readonly Run[];
}

export type RoundOutcome =
  /** The rows are to be written. `next` holds once they are. */
  | { readonly kind: 'folded'; readonly rows: ReadonlyMap<string, FoldedRow>; readonly next: Batch }
  /** Every event was a repeat, or waits behind a stop. */
  | { readonly kind: 'nothing-new'; readonly next: Batch }
  /**
   * An event failed in the first round. That round may have skipped reading some checkpoints, and so may have folded a
   * repeat. The next round reads them all before any stream is stopped.
   */
  | { readonly kind: 'in-doubt'; readonly next: Batch }
  /** A fold failed, and its stream now has a stop. It may have left rows half changed, so they must be read again. */
  | { readonly kind: 'fold-failed'; readonly next: Batch };

export type ConflictOutcome =
  | { readonly kind: 'retry'; readonly next: Batch }
  /** Each half is a batch of its own. `stops` are those of the streams that were no longer pending. */
  | { readonly kind: 'split'; readonly halves: readonly (readonly Run[])[]; readonly stops: ReadonlyMap<string, Stop> };

export function newBatch(runs: readonly Run[]): Batch {
  return { pending: runs, stops: new Map(), isFirstRound: true, conflicts: 0 };
}

/**
 * The runs whose checkpoints must be read. A stream whose version 1 is in the batch is most likely new, so it is left
 * out unless repeats have been arriving. If it was not new, its insert fails and the next round reads it.
 */
export function runsToLookUp({ pending, isFirstRound }: Batch, meetsNoRepeats: boolean): readonly Run[] {
  return isFirstRound && meetsNoRepeats ? pending.filter((run) => !run.events.has(1)) : pending;
}

/** Whether the next batch may take a stream's first event to mean that the stream is new. */
export function expectsNoRepeats(
  { pending, isFirstRound }: Batch,
  checkpointOf: CheckpointOf,
  soFar: boolean,
): boolean {
  const metRepeat = pending.some((run) => run.events.has(1) && checkpointOf(run) > 0);
  return !metRepeat && (isFirstRound || soFar);
}

/** `events` are those that follow each pending stream's checkpoint. */
export function planRound(
  projection: Projection,
  batch: Batch,
  checkpointOf: CheckpointOf,
  events: ReadonlyMap<string, readonly RawEvent[]>,
): Round {
  const stops = new Map(batch.stops);
  for (const run of batch.pending) {
    // Another process, perhaps with newer code, may have got past the event at which we stopped.
    const stop = stops.get(run.stream);
    if (stop && stop.event.version <= checkpointOf(run)) stops.delete(run.stream);
  }
  const steps = stepsOf(projection, events, stops);
  const reached = (run: Run): number => events.get(run.stream)?.at(-1)?.version ?? checkpointOf(run);
  const unfinished = batch.pending.filter((run) => !stops.has(run.stream) && reached(run) < run.through);
  return { batch, steps, stops, unfinished };
}

/** A fold may change the nested values of the `stored` rows, so they serve for one round only. */
export function foldRound(projection: Projection, round: Round, stored: ReadonlyMap<string, FoldedRow>): RoundOutcome {
  const { batch, steps, unfinished } = round;
  const stops = new Map(round.stops);
  const rows = foldSteps(projection, steps, stored, stops);
  if (batch.isFirstRound && stops.size > 0)
    return { kind: 'in-doubt', next: following(batch, batch.pending, new Map()) };
  if (!rows) return { kind: 'fold-failed', next: following(batch, batch.pending, stops) };
  const next = following(batch, unfinished, stops);
  return steps.length > 0 ? { kind: 'folded', rows, next } : { kind: 'nothing-new', next };
}

/**
 * Decides what to do after another process wrote first. A large batch could keep losing the race for a shared row to
 * another process's small batches, so on its second conflict it is split in half.
 */
export function afterConflict(projection: Projection, { batch, stops }: Round): ConflictOutcome {
  const { pending, conflicts } = batch;
  if (conflicts === 0 || !projection.gathers || pending.length === 1) {
    return { kind: 'retry', next: { pending, stops, isFirstRound: false, conflicts: conflicts + 1 } };
  }
  const settled = new Map(stops);
  for (const { stream } of pending) settled.delete(stream);
  const middle = Math.ceil(pending.length / 2);
  return { kind: 'split', halves: [pending.slice(0, middle), pending.slice(middle)], stops: settled };
}

function following({ conflicts }: Batch, pending: readonly Run[], stops: Batch['stops']): Batch {
  return { pending, stops, isFirstRound: false, conflicts };
}
