import { LRUCache } from '../data/lru-cache.js';
import type { Tick } from '../consistency/instant.js';
import { Shares } from '../limits/shares.js';
import { encodeToken, type ConsistencyToken } from '../consistency/consistency-token.js';
import type { Progress } from '../rows/board.js';
import type { LiveRows } from './live-rows.js';

/** Well below the bound on all requests, so that reads which wait out an outage leave room for commands. */
export const MAX_WAITING_READS = 2000;

const MAX_SEEN_CHARACTERS = 4 * 1024 * 1024;
/** Consistency tokens that are first seen within this time share one tick, and so one write to MongoDB. */
const GATHER_MS = 200;

/** A tick that was made after this gateway first saw some consistency tokens. */
interface Sighting {
  tick?: Tick;
  failed?: true;
}

/** What a gateway's reads share as they wait for writes. */
export class TokenWaits {
  readonly places = new Shares(MAX_WAITING_READS);
  private readonly sightings = new LRUCache<string, Sighting>({
    maxSize: MAX_SEEN_CHARACTERS,
    sizeCalculation: (_, token) => token.length,
  });
  private gathering: Sighting | undefined;

  constructor(private readonly rows: LiveRows) {}

  /**
   * Returns a test of whether a projection's progress alone proves that it has the write, without reading a row or a
   * clock. A consistency token exists only once its write is stored, so a tick made after the gateway has seen it is
   * later than the write. A projection that has passed that tick has the write, unless a stream is parked.
   */
  coverOf(token: ConsistencyToken): (progress: Progress) => boolean {
    const text = encodeToken(token);
    let sighting = this.sightings.get(text);
    return ({ tick, parked }) => {
      if (!sighting || sighting.failed) this.sightings.set(text, (sighting = this.gathering ?? this.gather()));
      return parked === 0 && sighting.tick !== undefined && tick > sighting.tick;
    };
  }

  private gather(): Sighting {
    const sighting: Sighting = (this.gathering = {});
    const close = (): void => {
      this.gathering = undefined;
      this.rows.feed.board.newTick().then(
        (tick) => (sighting.tick = tick),
        () => (sighting.failed = true),
      );
    };
    setTimeout(close, GATHER_MS).unref();
    return sighting;
  }
}
