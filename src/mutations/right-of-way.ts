import { randomUUID } from 'node:crypto';
import { LRUCache } from '../data/lru-cache.js';
import type { mongo } from 'mongoose';
import { backoff, pause } from '../concurrency/retry.js';
import type { Database } from '../mongo/cluster.js';

/** A stream is hot after this many turns less than a second apart, or after a lost race. Claims are read only then. */
const HOT_TURNS = 8;
const LOOK_EVERY_MS = 100;
/** A claim that has held a writer up for this long is taken to be that of a process which has died. */
const LONGEST_WAIT_MS = 2000;

interface Claim {
  /** The stream. */
  _id: string;
  holder: string;
}

/**
 * Lets processes take turns on a stream. The one that wrote last knows the stream's state, while any other must read it
 * first and so loses every race. A loser therefore leaves a claim, and the others stand back for it. This is only
 * about fairness: the log's unique index decides who extends the stream.
 */
export class RightOfWay {
  private readonly holder = randomUUID();
  private readonly recent = new LRUCache<string, { turns: number; lookedAt: number }>({ max: 1000, ttl: 1000 });
  private readonly claims: () => Promise<mongo.Collection<Claim>>;

  constructor(database: Database) {
    this.claims = database.collection('claims');
  }

  /** It has no effect while another process has a claim. */
  async claim(_id: string): Promise<void> {
    await (await this.claims()).updateOne({ _id }, { $setOnInsert: { holder: this.holder } }, { upsert: true });
  }

  async release(_id: string): Promise<void> {
    await (await this.claims()).deleteOne({ _id, holder: this.holder });
  }

  /** Counts a turn, and says whether it is time to look for a claim. */
  isDue(stream: string, hasLost: boolean): boolean {
    const entry = this.recent.get(stream) ?? { turns: 0, lookedAt: -Infinity };
    this.recent.set(stream, entry);
    entry.turns += hasLost ? HOT_TURNS : 1;
    if (entry.turns < HOT_TURNS || performance.now() - entry.lookedAt < LOOK_EVERY_MS) return false;
    entry.lookedAt = performance.now();
    return true;
  }

  /** Waits until the process that now has a claim, if any, has had its turn. */
  async standBack(_id: string): Promise<void> {
    const claims = await this.claims();
    const claim = await claims.findOne({ _id, holder: { $ne: this.holder } });
    if (!claim) return;
    for (let polls = 0, deadline = performance.now() + LONGEST_WAIT_MS; performance.now() < deadline; polls++) {
      await pause(backoff(polls, 10, 200));
      if (!(await claims.findOne(claim))) return;
    }
    await claims.deleteOne(claim);
  }
}
