import type { KeyedFields } from './keyed-fields.js';
import type { ProjectionShape } from '../domain/projection-shape.js';

/** One complete set of a projection's rows. A rebuild fills a new generation beside the live one. */
export interface Generation {
  readonly generation: number;
  /** The projection's `version` in the code that builds it. */
  readonly version: number;
  readonly epoch: number;
  /** The row schema and lists of the code that builds it. If none is recorded, the running code's is adopted. */
  readonly shape?: ProjectionShape;
  /** Every row has the `ready` sort keys, and lists are read by them. Writers also store the `wanted` ones. */
  readonly keyed?: { readonly ready: KeyedFields; readonly wanted: KeyedFields };
}

/** A projection's control document, which says what generations exist. It is replaced whole, guarded by `sequence`. */
export interface Control {
  readonly format: number;
  readonly sequence: number;
  /** The generation that queries and subscriptions read. */
  readonly live: Generation;
  /** The generation being built. */
  readonly next: Generation | null;
  /** Generations that are no longer read, and when each was retired. */
  readonly retired: readonly { readonly generation: number; readonly at: number }[];
  /** The highest generation so far. */
  readonly generations: number;
  /** Until this time, by the board's clock, the live generation takes no writes, so that the next can overtake it. */
  readonly frozenUntil: number;
}

/** What is read of a projection that no projector has started yet. */
export const FIRST_GENERATION: Generation = { generation: 1, version: 1, epoch: 1 };

/** A process may act on a control that is up to this old, so a retired generation is kept for much longer. */
export const CONTROL_MAX_AGE_MS = 3000;
export const RETIRED_KEPT_MS = 10_000;
/** If a switch has not happened by then, the live generation takes writes again. */
export const FREEZE_MS = 5000;
/** A writer may rely for this long on having seen that its generation is not frozen. Then it must check again. */
export const FENCE_MAX_AGE_MS = 500;

/** A generation's sort keys can change while it is in use. The result's `keyed` always follows the newest control. */
export function withCurrentKeys(generation: Generation, controlNow: () => Control | undefined): Generation {
  let { keyed } = generation;
  return {
    ...generation,
    get keyed() {
      const control = controlNow();
      keyed = [control?.live, control?.next].find((now) => isSameGeneration(now, generation))?.keyed ?? keyed;
      return keyed;
    },
  };
}

export function isSameGeneration(one: Generation | null | undefined, other: Generation): boolean {
  return one?.generation === other.generation;
}

export function generationName(projection: string, generation: number): string {
  return `${projection}.${generation}`;
}
