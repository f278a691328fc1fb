import type { Instant } from './instant.js';

/**
 * A publisher's promise that the records of every command acknowledged before this instant lie below these offsets. A
 * consumer that has reached the offsets is therefore up to date as of the instant.
 */
export interface Watermark extends Instant {
  readonly topic: string;
  /** By partition. */
  readonly offsets: readonly number[];
  /** Rises when the topic's offsets start again, as after it was deleted. Offsets compare only within one series. */
  readonly series: number;
}

const BEAT_MS = 400;

/**
 * In milliseconds. All publishers send watermarks on the same beat, so that one write to MongoDB can carry them all.
 */
export function untilNextBeat(): number {
  return BEAT_MS - (Date.now() % BEAT_MS);
}
