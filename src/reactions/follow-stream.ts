import { LRUCache } from '../data/lru-cache.js';
import type { DueWorkStore, StreamWork } from '../consumer/due-work.js';
import { nextEvents, runToHead, type Run } from '../consumer/runs.js';
import type { RawEvent } from '../model/events.js';
import { batched } from '../mongo/batcher.js';
import type { Replay } from '../outbox/replay.js';
import { hasEffects, type Advance, type Checkpoints } from './checkpoints.js';
import type { Retries } from './retries.js';
import type { Deferred } from './run-handler.js';

/**
 * A cached checkpoint may be stale, but so may one that was read before a slow handler ran. Either way the handler only
 * runs again, and its effects are deduplicated by their ids.
 */
const RECENT_CHECKPOINTS = { max: 10_000, ttl: 2000 };

export interface StreamParts {
  readonly checkpoints: Checkpoints;
  readonly due: DueWorkStore;
  readonly retries: Retries;
  readonly replay: Replay;
  /** Undefined for an event from before the reaction's starting point. */
  react(event: RawEvent): Promise<Deferred> | undefined;
}

/**
 * Runs a reaction over an aggregate's streams, each in order and with no gap. The caller must not make two calls for
 * one stream at once.
 */
export class StreamFollower {
  /** Notes that more events wait behind a stream's due work. False if that work has just been cleared. */
  private readonly queueBehind = batched(async (runs: Run[]): Promise<boolean[]> => {
    const { due } = this.parts;
    const writes = runs.map(({ stream, through }) => ({
      updateOne: { filter: { _id: due.idOf('stream', stream) }, update: { $max: { through } } },
    }));
    await (await due.all()).bulkWrite(writes, { ordered: false });
    const left = await due.find(
      'stream',
      runs.map(({ stream }) => stream),
    );
    return runs.map(({ stream, through }) => (left.get(stream)?.through ?? 0) >= through);
  });

  private readonly clear = batched(async (done: { _id: string; reached: number }[]): Promise<void[]> => {
    await this.parts.due.clear(done);
    return [];
  });

  /** A cache of the checkpoints that this process has just written, for streams with no due work. */
  private readonly recent = new LRUCache<string, number>(RECENT_CHECKPOINTS);

  constructor(private readonly parts: StreamParts) {}

  async follow(run: Run): Promise<void> {
    const { stream } = run;
    const recent = this.recent.get(stream);
    this.recent.delete(stream);
    const isNext = recent !== undefined && run.events.has(recent + 1);
    for (;;) {
      const { version, waiting } = isNext
        ? { version: recent, waiting: undefined }
        : await this.parts.checkpoints.read(stream);
      if (!waiting) {
        if (await this.advance(run, version, undefined)) this.recent.set(stream, Math.max(version, run.through));
        return;
      }
      if (await this.queueBehind(run)) return;
    }
  }

  /** Takes a stream that was put off to its head, and frees it once nothing more has queued behind it. */
  async resume({ key: stream, attempts }: StreamWork): Promise<void> {
    for (;;) {
      const { version, waiting } = await this.parts.checkpoints.read(stream);
      // A slow attempt can outlast its claim, so another may since have parked or rescheduled this work.
      if (!waiting?.dueAt || waiting.attempts !== attempts) return;
      const run = runToHead(stream);
      if (!(await this.advance(run, version, waiting))) return;
      await this.clear({ _id: waiting._id, reached: Math.max(run.through, waiting.through) });
    }
  }

  /** Returns false if the stream was put off. */
  private async advance(run: Run, from: number, waiting: StreamWork | undefined): Promise<boolean> {
    const { checkpoints, retries, replay } = this.parts;
    const { stream } = run;
    for (let version = from; version < run.through;) {
      const before = version;
      const deferred: Advance['deferred'][number][] = [];
      let failure: { event: RawEvent; error: unknown } | undefined;
      for (const event of (await nextEvents(replay, [run], () => before)).get(stream)!) {
        try {
          const effects = event.version === waiting?.skip ? undefined : await this.parts.react(event);
          if (effects && hasEffects(effects))
            deferred.push({ origin: { parts: 1n, stream, epoch: event.epoch, version: event.version }, ...effects });
          version = event.version;
        } catch (error) {
          failure = { event, error };
          break;
        }
      }
      if (version > before) await checkpoints.advance({ stream, version, deferred });
      if (!failure) continue;

      // During a rebalance another process may have got past the event, and then there is nothing to retry.
      const { event, error } = failure;
      ({ version } = await checkpoints.read(stream));
      if (version >= event.version) continue;
      await retries.putOff(stream, waiting ? event.version : run.through, event, error, waiting);
      return false;
    }
    return true;
  }
}
