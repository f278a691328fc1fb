import type { Instant } from './instant.js';

/** A publisher's word that every command acknowledged before an instant is below these offsets of its topic. */
export interface Watermark extends Instant {
  readonly topic: string;
  /** By partition. */
  readonly offsets: readonly number[];
  /** Rises when the topic's offsets start again, as after it was deleted. Offsets compare only within one series. */
  readonly series: number;
}

const BEAT_MS = 400;

/** In milliseconds. All publishers announce on the same beats, so that their announcements share writes. */
export function untilNextBeat(): number {
  return BEAT_MS - (Date.now() % BEAT_MS);
}
