const SAMPLE_MS = 1000;
/**
 * How much faster or slower than this machine's monotonic clock MongoDB's may run. NTP slews by half of this at most.
 */
const DRIFT = 0.001;

/**
 * An estimate of MongoDB's clock. Processes' own clocks differ and jump, so any time that one process writes and
 * another reads is taken from here. MongoDB reads its clock between our request and its reply, which bounds its offset
 * from this machine's monotonic clock. The bounds are refreshed as the clock is used, and stay usable through an
 * outage. Until MongoDB has first answered, the process's own clock stands in.
 */
export class ClusterClock {
  private offset: { low: number; high: number; measuredAt: number } | undefined;
  private sampleAt = 0;

  constructor(private readonly read: () => Promise<Date>) {}

  /** In milliseconds. MongoDB's clock shows no less than this. */
  earliest(): number {
    return Math.floor(this.plus('low'));
  }

  /** In milliseconds. MongoDB's clock shows no more than this. */
  latest(): number {
    return Math.ceil(this.plus('high'));
  }

  /** For a time that is stored, where being a round trip late does no harm. */
  now(afterMs = 0): Date {
    return new Date(this.latest() + afterMs);
  }

  /** By how much this process's clock is certainly ahead of MongoDB's, or behind it if negative. */
  async skewMs(): Promise<number> {
    await this.sample();
    const own = Date.now();
    return Math.max(0, own - this.latest()) + Math.min(0, own - this.earliest());
  }

  /** Resolves at once, unless MongoDB has yet to answer for the first time. */
  async known(): Promise<this> {
    if (!this.offset) await this.sample();
    return this;
  }

  private async sample(): Promise<void> {
    const asked = performance.now();
    this.sampleAt = Infinity;
    const time = (await this.read().finally(() => (this.sampleAt = performance.now() + SAMPLE_MS))).getTime();
    const measuredAt = performance.now();
    const fresh = { low: time - measuredAt, high: time + 1 - asked, measuredAt };
    // A busy process makes slow round trips, so the earlier bounds are kept for as long as the new ones agree with
    // them.
    const earlier = this.offset ?? fresh;
    const slack = (measuredAt - earlier.measuredAt) * DRIFT;
    const [low, high] = [Math.max(fresh.low, earlier.low - slack), Math.min(fresh.high, earlier.high + slack)];
    this.offset = low <= high ? { low, high, measuredAt } : fresh;
  }

  private plus(bound: 'low' | 'high'): number {
    const now = performance.now();
    if (now >= this.sampleAt) this.sample().catch(() => undefined);
    return this.offset ? now + this.offset[bound] : Date.now();
  }
}
