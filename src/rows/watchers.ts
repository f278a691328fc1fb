import { filterFields, type AnyReadModel, type Scalar } from '../model/read-model.js';
import { boardIds, type Board } from './board.js';
import { FIRST_GENERATION } from './generation.js';
import type { CheckpointDocument, RowData, RowDocument } from './documents.js';
import { collectionsOf } from './row-store.js';

/** Called with a document that changed, or with none when changes may have been missed and the watcher must read. */
export type Listener<Stored> = (document: Stored | undefined) => void;

/**
 * A collection stays in the feed for this long after its last watcher, so that short waits do not keep reopening it.
 */
const FOLLOWED_FOR_MS = 60_000;

interface Watched {
  readonly fields: readonly string[];
  readonly channels: Map<string, Set<Listener<never>>>;
  collections: { rows: string; checkpoints: string };
}

const CHECKPOINT = 'checkpoint:';

export const channels = {
  row: (id: string): string => `row:${id}`,
  checkpoint: (stream: string): string => CHECKPOINT + stream,
  field: (field: string, value: Scalar): string => `field:${field}:${JSON.stringify(value)}`,
  all: 'all',
};

/**
 * Routes the changes of each projection's live generation to whoever waits for them: reads with a consistency token,
 * mutation payloads and subscriptions.
 */
export class Watchers {
  private readonly projections = new Map<string, Watched>();
  private readonly byCollection = new Map<string, Watched>();
  /** The collections that the feed must carry, and when each was last known to be watched. */
  private readonly wantedAt = new Map<string, number>();

  constructor(
    private readonly board: Board,
    private readonly onFollowedChange: () => void,
  ) {}

  /**
   * Call this before reading, so that no change after the read is missed. Returns the function that stops listening.
   */
  watch<Stored>(model: AnyReadModel, channel: string, listener: Listener<Stored>): () => void {
    const { channels, collections } = this.projections.get(model.name) ?? this.add(model);
    this.want(channel.startsWith(CHECKPOINT) ? collections.checkpoints : collections.rows);
    const listeners = channels.get(channel) ?? new Set();
    channels.set(channel, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) channels.delete(channel);
    };
  }

  followed(): string[] {
    return [...this.wantedAt.keys()];
  }

  forgetUnwatched(now = performance.now()): void {
    for (const [collection, at] of this.wantedAt) {
      if (now - at < FOLLOWED_FOR_MS) continue;
      if (this.byCollection.get(collection)?.channels.size) this.wantedAt.set(collection, now);
      else if (this.wantedAt.delete(collection)) this.onFollowedChange();
    }
  }

  get size(): number {
    const all = [...this.projections.values()].flatMap((watched) => [...watched.channels.values()]);
    return all.reduce((sum, listeners) => sum + listeners.size, 0);
  }

  /** `document` is undefined when it was edited or deleted by hand. */
  tell(collection: string, id: string, document: RowDocument | CheckpointDocument | undefined): void {
    const watched = this.byCollection.get(collection);
    if (!watched || watched.channels.size === 0) return;
    const send = (channel: string): void => watched.channels.get(channel)?.forEach((call) => call(document as never));
    if (collection === watched.collections.checkpoints) return send(channels.checkpoint(id));
    send(channels.row(id));
    if (!document) return;
    send(channels.all);
    const { data, left } = document as RowDocument;
    const valueIn = (row: RowData, field: string): Scalar => (row[field] ?? null) as Scalar;
    for (const field of watched.fields) {
      if (data) send(channels.field(field, valueIn(data, field)));
      if (left && (!data || left[field] !== data[field])) send(channels.field(field, valueIn(left, field)));
    }
  }

  lookAgain(all: Iterable<Watched> = this.projections.values()): void {
    for (const watched of all) {
      for (const listeners of watched.channels.values()) listeners.forEach((listener) => listener(undefined));
    }
  }

  private want(collection: string): void {
    const isNew = !this.wantedAt.has(collection);
    this.wantedAt.set(collection, performance.now());
    if (isNew) this.onFollowedChange();
  }

  private add(model: AnyReadModel): Watched {
    const live = (): Watched['collections'] =>
      collectionsOf(model.name, (this.board.control(model.name)?.live ?? FIRST_GENERATION).generation);
    const watched: Watched = { fields: filterFields(model), channels: new Map(), collections: live() };
    const route = (): void => {
      for (const name of Object.values(watched.collections)) this.byCollection.set(name, watched);
    };
    this.board.listen(boardIds.control(model.name), () => {
      if (live().rows === watched.collections.rows) return;
      for (const kind of ['rows', 'checkpoints'] as const) {
        this.byCollection.delete(watched.collections[kind]);
        if (this.wantedAt.delete(watched.collections[kind])) this.want(live()[kind]);
      }
      watched.collections = live();
      route();
      this.lookAgain([watched]);
    });
    route();
    this.projections.set(model.name, watched);
    return watched;
  }
}
