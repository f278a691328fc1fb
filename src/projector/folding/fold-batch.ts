import type { Event, RawEvent } from '../../model/events.js';
import { keysOf, readEventFor, type FoldedRow } from '../../domain/fold.js';
import type { Projection } from '../../model/projection.js';
import { RowChecks } from './row-checks.js';

/** The event at which a stream cannot go on. */
export interface Stop {
  readonly event: RawEvent;
  readonly error: unknown;
}

/** One event, read and ready to fold, with the keys of the rows that it touches. */
export interface Step {
  readonly stream: string;
  readonly raw: RawEvent;
  readonly event: Event;
  readonly keys: readonly string[];
}

/** Decodes each stream's events into steps, up to the stream's stop. An event that cannot be decoded becomes a stop. */
export function stepsOf(
  projection: Projection,
  streams: ReadonlyMap<string, readonly RawEvent[]>,
  stops: Map<string, Stop>,
): Step[] {
  const steps: Step[] = [];
  for (const [stream, events] of streams) {
    for (const raw of events) {
      if (stops.get(stream)?.event.version === raw.version) break;
      try {
        const event = readEventFor(projection, raw);
        steps.push({ stream, raw, event, keys: keysOf(projection, event) });
      } catch (error) {
        stops.set(stream, { event: raw, error });
        break;
      }
    }
  }
  return steps;
}

/**
 * Folds the steps and returns the rows that they touched, or undefined if a stop was added. A fold that failed may have
 * left its row half changed, so the caller then reads the rows again.
 */
export function foldSteps(
  projection: Projection,
  steps: readonly Step[],
  stored: ReadonlyMap<string, FoldedRow>,
  stops: Map<string, Stop>,
): Map<string, FoldedRow> | undefined {
  const rows = new Map<string, FoldedRow>();
  const failed = new Set<string>();
  const spoiled = new Set<string>();
  const checks = new RowChecks(projection);
  for (const step of steps) {
    const { stream, raw, keys } = step;
    // Another stream's failed fold may have left this row half changed. Skip this stream, with no stop, until the next
    // round.
    if (spoiled.size > 0 && keys.some((key) => spoiled.has(key))) failed.add(stream);
    if (failed.has(stream)) continue;
    try {
      const folded = keys.map((key) => checks.fold(rows.get(key) ?? detach(stored.get(key)), step, key, rows.has(key)));
      folded.forEach((row, index) => rows.set(keys[index]!, row));
    } catch (error) {
      failed.add(stream);
      for (const key of keys) spoiled.add(key);
      stops.set(stream, { event: raw, error });
    }
  }
  if (failed.size > 0) return undefined;
  const unfit = checks.firstUnfit(rows);
  if (unfit) stops.set(unfit.step.stream, { event: unfit.step.raw, error: unfit.error });
  return unfit ? undefined : rows;
}

/** The stored row's top-level fields are compared with the new ones afterwards, so a fold gets a shallow copy. */
function detach(row: FoldedRow | undefined): FoldedRow | undefined {
  return row?.data ? { version: row.version, data: { ...row.data } } : row;
}
