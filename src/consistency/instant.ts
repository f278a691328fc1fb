/**
 * MongoDB's logical time (cluster time), as text that sorts in order. Wall clocks can jump back and a tick cannot, so
 * ticks decide whether one thing came after another. They compare only within one cluster. '' sorts before all others.
 */
export type Tick = string;

/** A moment on the read database: `tick` orders it, and `at`, in milliseconds by that database's clock, dates it. */
export interface Instant {
  readonly tick: Tick;
  readonly at: number;
}

export const NO_INSTANT: Instant = { tick: '', at: 0 };

const AT_DIGITS = 15;

/** From a BSON timestamp: its second, and its count within that second. */
export function tickOf({ t, i }: { t: number; i: number }): Tick {
  return t.toString(16).padStart(8, '0') + i.toString(16).padStart(8, '0');
}

/** Text that sorts by the tick first, so that a wrong time never outranks a later instant. */
export function encodeInstant({ tick, at }: Instant): string {
  return tick && `${tick}@${String(at).padStart(AT_DIGITS, '0')}`;
}

export function decodeInstant(text: string): Instant {
  const [tick = '', at = 0] = text.split('@');
  return { tick, at: Number(at) };
}

/** The lowest tick and the lowest time among these instants. The two may come from different ones. */
export function earliestOf(instants: readonly Instant[]): Instant {
  return instants.reduce(
    (one, other) => ({ tick: one.tick < other.tick ? one.tick : other.tick, at: Math.min(one.at, other.at) }),
    instants[0] ?? NO_INSTANT,
  );
}
