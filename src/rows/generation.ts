import type { KeyedFields } from './keyed-fields.js';
import type { ProjectionShape } from '../domain/projection-shape.js';

/** One set of a projection's rows. A rebuild makes another, with the next generation. */
export interface Generation {
  readonly generation: number;
  /** The projection's `version` in the code that builds it. */
  readonly version: number;
  readonly epoch: number;
  /** The row and the lists of the code that builds it. Where none is recorded, that of the code is adopted. */
  readonly shape?: ProjectionShape;
  /** Every row has the `ready` sort keys, and lists are read by them. Writers also store the `wanted` ones. */
  readonly keyed?: { readonly ready: KeyedFields; readonly wanted: KeyedFields };
}

/** Which copies of a projection exist. It is replaced whole, guarded by `sequence`. */
export interface Control {
  readonly format: number;
  readonly sequence: number;
  /** The copy that queries and subscriptions read. */
  readonly live: Generation;
  /** The copy being built. */
  readonly next: Generation | null;
  /** Generations that are no longer read, and when that began. */
  readonly retired: readonly { readonly generation: number; readonly at: number }[];
  /** The highest generation so far. */
  readonly generations: number;
  /** Until this time, by the board's clock, the live copy takes no writes, so that the next can overtake it. */
  readonly frozenUntil: number;
}

/** What is read of a projection that no projector has started yet. */
export const FIRST_GENERATION: Generation = { generation: 1, version: 1, epoch: 1 };

/** A process acts on a control that is at most this old, and a retired copy is kept for well over that. */
export const CONTROL_MAX_AGE_MS = 3000;
export const RETIRED_KEPT_MS = 10_000;
/** If a switch has not happened by then, the live copy takes writes again. */
export const FREEZE_MS = 5000;
/** A writer's knowledge that its copy is not frozen is never older than this. */
export const FENCE_MAX_AGE_MS = 500;

/** A copy's sort keys can change while it is read and written. This one always has those of the newest control. */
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
