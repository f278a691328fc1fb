/** The domain's time: what a command sees as `now` and what its events are stamped with. */
export interface Clock {
  now(): Date;
}

export const systemClock: Clock = { now: () => new Date() };

/** How far the clocks of two members of a replica set may differ. `asOf` is set back by this much. */
export const CLOCK_SKEW_MS = 100;
