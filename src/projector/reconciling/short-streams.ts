import type { LogDocument } from '../../outbox/log-document.js';
import { checkpointKeyOf } from '../../rows/documents.js';
import type { Target } from '../builder.js';
import { Suspects, type Suspicion } from './suspects.js';

/** No write takes this long between a command's decision and its acknowledgement. */
const LONGEST_WRITE_MS = 60_000;
/** A generation that lags by more is not waited for. What it may simply not have reached is left to a later pass. */
const KEEPING_UP_MS = 5000;

/** A version that the log has, and that the projection must have by `dueAt`. */
interface Suspect extends Suspicion {
  readonly stream: string;
  readonly version: number;
}

function streamsOf(suspects: readonly Suspect[]): string[] {
  return [...new Set(suspects.map(({ stream }) => stream))];
}

/**
 * Finds streams for which a generation lacks events that its `asOf` says it should have. Mere lag is never reported.
 */
export class ShortStreams {
  private readonly suspects = new Suspects<Suspect>();

  constructor(private readonly target: Target) {}

  /** True while some stream can be judged only after the generation has come a little further. */
  get undecided(): boolean {
    return this.suspects.waiting.length > 0;
  }

  /** Adds documents that were just read from the log. Returns the streams known to be short, and those given up on. */
  async check(documents: readonly LogDocument[]): Promise<{ short: string[]; givenUp: string[] }> {
    const { store } = this.target;
    const now = store.database.cluster.clock.latest();
    const added = documents.map(({ stream, last, commits, storedAt }) => {
      const time = storedAt ? storedAt.t * 1000 : commits[0]!.time.getTime();
      return { stream, version: last, dueAt: Math.min(now, time + LONGEST_WRITE_MS) };
    });
    // Take `asOf` before reading the checkpoints, so that they are at least that fresh.
    const asOf = this.target.progress().asOf ?? 0;
    this.suspects.add(added);
    const checkpoints = await store.readVersions([
      ...new Set(this.suspects.waiting.map(({ stream }) => checkpointKeyOf(store.model, stream))),
    ]);
    this.suspects.keepOnly(
      ({ stream, version }) => (checkpoints.get(checkpointKeyOf(store.model, stream))?.version ?? 0) < version,
    );

    const due = this.suspects.takeDue(asOf);
    const keepsUp = now - asOf < KEEPING_UP_MS || this.target.keepsUp?.();
    const givenUp = keepsUp ? [] : streamsOf(this.suspects.giveUp());
    return { short: await this.confirm(streamsOf(due), checkpoints), givenUp };
  }

  private async confirm(short: string[], checkpoints: ReadonlyMap<string, { version: number }>): Promise<string[]> {
    if (short.length === 0) return [];
    const { store, parking } = this.target;
    const parked = await parking.due.find('stream', short);
    // A stream may have been freed between the two reads, so the checkpoints of those that are not parked are read
    // again.
    const again = await store.readVersions(short.map((stream) => checkpointKeyOf(store.model, stream)));
    const versionIn = (read: typeof checkpoints, stream: string): unknown =>
      read.get(checkpointKeyOf(store.model, stream))?.version;
    return short.filter((stream) => !parked.has(stream) && versionIn(again, stream) === versionIn(checkpoints, stream));
  }
}
