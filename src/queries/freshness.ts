import type { Progress } from '../rows/board.js';
import type { LiveRows } from './live-rows.js';

export interface FreshnessExtensions {
  readonly lastAppliedVersion: number | null;
  readonly freshness: {
    readonly asOf: string | null;
    readonly lagMs: number | null;
    readonly caughtUp: boolean;
    readonly parked: number;
  };
}

let newest = { asOf: NaN, text: '' };

/** An `asOf` stays the same for hundreds of milliseconds, and formatting it for each response shows in a profile. */
function textOf(asOf: number): string {
  if (newest.asOf !== asOf) newest = { asOf, text: new Date(asOf).toISOString() };
  return newest.text;
}

/** What one response has read, and so how stale it may be. */
export class Freshness {
  caughtUp = true;
  private version: number | null = null;
  private readonly read = new Map<string, Progress>();

  constructor(private readonly rows: LiveRows) {}

  /** `progress` must be taken before the rows are read. The first one is kept, since it is the oldest. */
  sawProjection(name: string, progress: Progress): void {
    if (!this.read.has(name)) this.read.set(name, progress);
  }

  sawVersion(version: number): void {
    this.version = Math.min(this.version ?? version, version);
  }

  extensions(): FreshnessExtensions {
    const all = this.read.size > 0 ? this.read.values() : this.rows.models.map((model) => this.rows.progress(model));
    let [asOf, parked] = [Infinity, 0];
    for (const progress of all) {
      asOf = Math.min(asOf, progress.asOf ?? -Infinity);
      parked += progress.parked;
    }
    const lagMs = this.rows.feed.board.view.lagOf(Number.isFinite(asOf) ? asOf : null);
    return {
      lastAppliedVersion: this.version,
      freshness: {
        asOf: lagMs === null ? null : textOf(asOf),
        lagMs,
        caughtUp: this.caughtUp,
        parked,
      },
    };
  }
}
