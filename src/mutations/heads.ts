import { LRUCache } from '../data/lru-cache.js';
import type { Logger } from 'pino';
import type { Aggregate, Command } from '../model/aggregate.js';
import { copyOf } from '../data/plain-json.js';
import type { Event } from '../model/events.js';
import { readEvent } from '../domain/read-event.js';
import { batched } from '../mongo/batcher.js';
import { bytesOf } from '../domain/decide.js';
import { eventsOf, type LogDocument } from '../outbox/log-document.js';
import type { Log } from '../outbox/log.js';
import type { Snapshots } from '../outbox/snapshots.js';

const SNAPSHOT_EVERY = 200;
const CONTENDED_MS = 2000;
const MAX_CACHED_STREAMS = 10_000;
const MAX_CACHED_BYTES = 64 * 1024 * 1024;
/** A state's size is estimated as that of its events, up to this. */
const MAX_STATE_BYTES = 1024 * 1024;

/** A stream's current state and version. */
export interface Head {
  state: unknown;
  version: number;
  /** The `slot` of the stream's next document. */
  slot: number;
  /** The events and refusals since the last snapshot. */
  unsaved: number;
  bytes: number;
  /** All its events. Kept only if the state cannot be copied, so that a command must get one that is folded afresh. */
  history?: Event[];
}

export function passDocument(head: Head, document: LogDocument): void {
  head.version = document.last;
  head.slot = document.last < document.first ? document.slot + 1 : 0;
  for (const { events } of document.commits) {
    head.bytes += bytesOf(events);
    head.unsaved += Math.max(1, events.length);
  }
}

/**
 * The states of one aggregate's streams: a bounded cache of confirmed commits, with snapshots and the log behind it.
 */
export class Heads {
  private readonly cache = new LRUCache<string, Head>({
    max: MAX_CACHED_STREAMS,
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: ({ bytes, history }) => Math.min(bytes + 1, history ? MAX_CACHED_BYTES : MAX_STATE_BYTES),
  });

  /**
   * Names of commands whose stream was new the last time that it was loaded. Their next stream is guessed to be new
   * too.
   */
  private readonly beginners = new Set<string>();
  /** Streams on which a race was just lost. Their cached heads are likely stale, and a read costs less than a write. */
  private readonly contended = new LRUCache<string, true>({ max: 1000, ttl: CONTENDED_MS });
  /**
   * Streams whose state cannot be copied (see `OpaqueState`). They are loaded from their first event, with `history`.
   */
  private readonly opaque = new LRUCache<string, true>({ max: MAX_CACHED_STREAMS });
  private readonly loadEach = batched((streams: string[]) => this.loadAll(streams));

  constructor(
    private readonly aggregate: Aggregate,
    private readonly log: Log,
    private readonly snapshots: Snapshots,
    private readonly logger: Logger,
  ) {}

  /**
   * Returns a head to decide on without a read. It may be behind the log, in which case the write fails on the unique
   * index. A cached head is removed from the cache until `keep`, so the cache never holds unconfirmed state.
   */
  guess(stream: string, commands: readonly Command[]): Head | undefined {
    const head = this.cache.get(stream);
    if (head) this.cache.delete(stream);
    if (this.contended.has(stream)) return undefined;
    const begins = ({ definition, name }: Command): boolean => definition.creates || this.beginners.has(name);
    return head ?? (commands.every(begins) ? this.empty(stream) : undefined);
  }

  async load(stream: string, commands: readonly Command[]): Promise<Head> {
    const head = await this.loadEach(stream);
    if ('failure' in head) throw head.failure;
    if (this.contended.has(stream)) this.snapshots.remember(stream, head);
    for (const { name } of commands) this.beginners[head.version + head.slot === 0 ? 'add' : 'delete'](name);
    return head;
  }

  noteLostRace(stream: string): void {
    this.contended.set(stream, true);
  }

  noteOpaque(stream: string): void {
    this.opaque.set(stream, true);
  }

  /** Puts back a head of which every event is confirmed. */
  keep(stream: string, head: Head, epoch: number): void {
    this.cache.set(stream, head);
    if (head.unsaved < SNAPSHOT_EVERY) return;
    head.unsaved = 0;
    this.snapshots
      .save(stream, epoch, head)
      .catch((error: unknown) => this.logger.debug({ err: error, stream }, 'Could not save a snapshot'));
  }

  private empty(stream: string): Head {
    const history = this.opaque.get(stream) && [];
    return { state: this.aggregate.initial(), version: 0, slot: 0, unsaved: 0, bytes: 0, history };
  }

  private async loadAll(streams: string[]): Promise<(Head | { failure: unknown })[]> {
    const snapshots = await this.snapshots.load(streams, (await this.log.open()).epoch);
    const heads = new Map<string, Head | { failure: unknown }>();
    const ranges = streams.map((stream) => {
      const head = (this.opaque.has(stream) ? undefined : snapshots.get(stream)) ?? this.empty(stream);
      heads.set(stream, head);
      return { stream, from: head.version + 1, slot: head.slot };
    });
    for await (const document of this.log.documents(ranges)) {
      const head = heads.get(document.stream)!;
      if ('failure' in head) continue;
      try {
        for (const raw of eventsOf(document)) {
          const event = readEvent(this.aggregate, raw);
          head.history?.push(copyOf(event));
          head.state = this.aggregate.evolve(head.state, event);
        }
        passDocument(head, document);
      } catch (failure) {
        heads.set(document.stream, { failure });
      }
    }
    return streams.map((stream) => heads.get(stream)!);
  }
}
