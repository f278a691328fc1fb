import mongoose from 'mongoose';
import { throttled } from '../errors.js';
import type { ClusterClock } from '../mongo/cluster-clock.js';
import type { Log } from './log.js';

/** A relay whose newest watermark is younger than this is keeping up. */
const KEEPING_UP_MS = 2000;
const RECOUNT_MS = 1000;
const RETRY_AFTER_MS = 5000;

/**
 * About how many writes the relay has yet to publish, up to `limit`. MongoDB gives each document an id that begins with
 * the second in which it was stored, so this reads only an index, and may count up to a second's writes too many.
 */
export async function pendingWrites(log: Log, relayedAt: number, limit: number): Promise<number> {
  const since = mongoose.mongo.ObjectId.createFromTime(Math.floor(relayedAt / 1000));
  return (await log.open()).documents.countDocuments({ _id: { $gte: since } }, { limit });
}

/** Turns commands away while a log is too far ahead of Kafka. It costs nothing while the relay keeps up. */
export class BacklogGuard {
  private isFull = false;
  private recountAt = 0;

  constructor(
    private readonly log: Log,
    /** The time of the relay's newest watermark, or 0. */
    private readonly relayedAt: () => number,
    /** The clock that watermarks are dated by. */
    private readonly clock: ClusterClock,
    private readonly limit: number,
  ) {}

  /** Throws `THROTTLED`. It goes by the last count, and never waits for one. */
  check(): void {
    if (this.clock.latest() - this.relayedAt() < KEEPING_UP_MS) return void (this.isFull = false);
    if (performance.now() >= this.recountAt) void this.recount();
    if (this.isFull) throw throttled('Too many commands have yet to reach Kafka.', RETRY_AFTER_MS);
  }

  private async recount(): Promise<void> {
    this.recountAt = Infinity;
    // If the database is down, let commands through: they fail with an error that says so.
    this.isFull = (await pendingWrites(this.log, this.relayedAt(), this.limit).catch(() => 0)) >= this.limit;
    this.recountAt = performance.now() + RECOUNT_MS;
  }
}
