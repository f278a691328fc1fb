import { throttled } from '../errors.js';
import type { AnyReadModel } from '../model/read-model.js';
import { Wakeup } from '../concurrency/wakeup.js';
import type { LiveGeneration, LiveRows } from '../queries/live-rows.js';
import type { Progress } from '../rows/board.js';
import type { RowDocument } from '../rows/documents.js';

/** A list's subscriber remembers this many rows. It is the number that it reads again after a rebuild. */
const MAX_REMEMBERED_ROWS = 1000;
const MAX_PENDING_ROWS = 10_000;

/** One message of a subscription. `data` only carries the type of the row. */
export interface RowChange<Data = unknown> {
  readonly model: AnyReadModel;
  readonly document: RowDocument;
  readonly progress: Progress;
  readonly data?: Data;
}

/** Which rows a subscriber follows. */
export interface Interest {
  readonly model: AnyReadModel;
  readonly channel: string;
  /** Reads the rows that are followed now, and also those with these ids. */
  read(live: LiveGeneration, ids: readonly string[]): Promise<Iterable<RowDocument>>;
  /** Whether the row is among those followed. One that leaves them is sent once more, and then no longer. */
  includes(document: RowDocument): boolean;
  /**
   * The document as the subscriber is to get it, or undefined if it is of no concern. Throwing ends the subscription.
   */
  admit(document: RowDocument, known: boolean): RowDocument | undefined;
  /** Called whenever none of the rows that `read` gave is still waiting to be sent. */
  release(): void;
}

/**
 * One subscriber's rows. It listens, reads what is there, and then gives each newer revision. Only the newest revision
 * of each row waits for a slow reader.
 */
export class RowChanges implements AsyncIterableIterator<RowChange> {
  private readonly pending = new Map<string, RowDocument>();
  private readonly newest = new Map<string, { revision: string; present: boolean; included: boolean }>();
  private readonly doubted = new Set<string>();
  private readonly startedAt: number;
  private readonly wakeup = new Wakeup();
  private readonly stopListening: () => void;
  private mustRead = true;
  private ended = false;
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly rows: LiveRows,
    private readonly interest: Interest,
  ) {
    this.startedAt = rows.feed.board.clock.latest();
    this.stopListening = rows.feed.watchers.watch<RowDocument>(interest.model, interest.channel, (document) => {
      if (document) this.hear(document);
      else this.mustRead = true;
      this.wakeup.wake();
    });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<RowChange>> {
    const { model } = this.interest;
    while (!this.ended) {
      if (this.failure) {
        await this.return();
        throw this.failure.error;
      }
      if (this.mustRead) {
        await this.read().catch((error: unknown) => (this.failure = { error }));
        continue;
      }
      const [document] = this.pending.values();
      if (document) {
        this.pending.delete(document._id);
        // The feed has brought nothing newer for this row, so the projection's current progress holds for it.
        return { done: false, value: { model, document, progress: this.rows.progress(model) } };
      }
      this.interest.release();
      await this.wakeup.sleep(Infinity);
    }
    // A read may have been under way when the subscriber left.
    this.interest.release();
    return { done: true, value: undefined };
  }

  return(): Promise<IteratorResult<RowChange>> {
    this.ended = true;
    this.stopListening();
    this.interest.release();
    this.wakeup.wake();
    return Promise.resolve({ done: true, value: undefined });
  }

  /**
   * A lagging feed delivers changes from before the subscription began, and the subscriber may already have seen newer
   * ones on another gateway. So until the feed has caught up, a row with no known revision is read from MongoDB
   * instead.
   */
  private hear(document: RowDocument): void {
    if (this.newest.has(document._id) || this.rows.feed.hasPassed(this.startedAt)) return this.offer(document);
    this.doubted.add(document._id);
    this.mustRead = true;
  }

  private async read(): Promise<void> {
    this.mustRead = false;
    const live = await this.rows.open(this.interest.model);
    const known = new Map([...this.newest].filter(([, { included }]) => included));
    const ids = [...known.keys(), ...this.doubted];
    this.doubted.clear();
    for (const document of await this.interest.read(live, ids)) {
      known.delete(document._id);
      this.offer(document);
    }
    // A rebuilt generation may have no document for a row. Send a removal, with a revision just above its last one.
    for (const [_id, { revision, present }] of known) {
      if (present) this.offer({ _id, version: 0, revision: `${revision}~`, data: null });
    }
  }

  private offer(offered: RowDocument): void {
    const { _id, revision } = offered;
    const before = this.newest.get(_id);
    if (this.failure || (before && revision <= before.revision)) return;
    const included = this.interest.includes(offered);
    if (before && !before.included && !included) return;
    try {
      const document = this.interest.admit(offered, before !== undefined);
      if (!document) return;
      this.newest.delete(_id);
      this.newest.set(_id, { revision, present: document.data !== null, included });
      if (this.newest.size > MAX_REMEMBERED_ROWS) this.newest.delete(this.newest.keys().next().value!);
      if (document.data !== null || (before?.present ?? true)) this.pending.set(_id, document);
      if (this.pending.size > MAX_PENDING_ROWS) {
        throw throttled(`You are more than ${MAX_PENDING_ROWS} rows behind. Subscribe again.`);
      }
    } catch (error) {
      this.failure = { error };
      this.pending.clear();
    }
  }
}
