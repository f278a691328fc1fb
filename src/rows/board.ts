import type { Watermark } from '../consistency/watermark.js';
import { CLOCK_SKEW_MS } from '../consistency/clock.js';
import { checkFormat, KEYED_ROWS_FORMAT } from '../consistency/format.js';
import { decodeInstant, earliestOf, NO_INSTANT, type Instant, type Tick } from '../consistency/instant.js';
import type { ClusterClock } from '../mongo/cluster-clock.js';
import type { Control } from './generation.js';

export const BOARD = 'board';

export type BoardDocument = { readonly _id: string } & Record<string, unknown>;

export interface Progress {
  /** The generation holds every command that was acknowledged before this tick was made. */
  readonly tick: Tick;
  /**
   * The same point in milliseconds, for display. Null until the generation first catches up, or if it is in the future.
   */
  readonly asOf: number | null;
  readonly parked: number;
}

export const boardIds = {
  control: (projection: string): string => `control/${projection}`,
  progress: (generation: string): string => `progress/${generation}`,
  // `announcement/` is the stored name for watermarks.
  watermark: (topic: string): string => `announcement/${topic}`,
  tick: 'tick',
};

/**
 * The name of the field, in a progress document, for the instant of the newest watermark that a partition has passed.
 */
export function partitionField(topic: string, partition: number): string {
  return `${topic.replaceAll('.', '%2E')}#${partition}`;
}

export function partitionFieldsOf(progress: object): string[] {
  return Object.keys(progress).filter((field) => field.includes('#'));
}

const NO_PROGRESS: Progress = { tick: '', asOf: null, parked: 0 };

/**
 * The board is a small collection that all roles share: which generation of each projection is live, how far each
 * generation has come, and each topic's newest watermark. This is one process's view of it, in memory. The feed keeps
 * the view current, so reading it costs no round trip.
 */
export class Board {
  private readonly documents = new Map<string, BoardDocument>();
  private readonly progresses = new Map<string, Progress>();
  private readonly listeners = new Map<string, Set<() => void>>();

  constructor(private readonly clock: Pick<ClusterClock, 'latest'>) {}

  control(projection: string): Control | undefined {
    return this.documents.get(boardIds.control(projection)) as Control | undefined;
  }

  watermark(topic: string): Watermark | undefined {
    return this.documents.get(boardIds.watermark(topic)) as Watermark | undefined;
  }

  progress(generation: string): Progress {
    const id = boardIds.progress(generation);
    const progress = this.progresses.get(id) ?? NO_PROGRESS;
    if (progress.asOf === null || progress.asOf < this.clock.latest()) return progress;
    // An `asOf` in the future came from a wrong clock. Drop it for good, or it would look valid once that time came.
    const undated = { ...progress, asOf: null };
    this.progresses.set(id, undated);
    return undated;
  }

  /** The age of an `asOf` in milliseconds, by the read database's clock. Null if it is unknown or in the future. */
  lagOf(asOf: number | null): number | null {
    const lag = asOf === null ? 0 : this.clock.latest() - asOf;
    return lag > 0 ? lag : null;
  }

  /** The instant that a consumer has passed in all its partitions. Unlike `asOf`, it is not set back for clock skew. */
  passed(consumer: string): Instant {
    const { tick, asOf } = this.progress(consumer);
    return asOf === null ? NO_INSTANT : { tick, at: asOf + CLOCK_SKEW_MS };
  }

  /** The partitions of a topic that the generation has ever reported on. */
  partitionsOf(generation: string, topic: string): number[] {
    const fields = Object.keys(this.documents.get(boardIds.progress(generation)) ?? {});
    const numbers = fields.map((field) => Number(field.slice(field.lastIndexOf('#') + 1)));
    return numbers.filter((partition, index) => fields[index] === partitionField(topic, partition));
  }

  /** Calls the listener when the document changes, until the returned function is called or the signal aborts. */
  listen(id: string, listener: () => void, signal?: AbortSignal): () => void {
    const listeners = this.listeners.get(id) ?? new Set();
    this.listeners.set(id, listeners.add(listener));
    const stop = (): void => void listeners.delete(listener);
    signal?.addEventListener('abort', stop, { once: true });
    return stop;
  }

  replace(document: BoardDocument): void {
    const id = document._id;
    if (id.startsWith('control/')) {
      checkFormat(`The projection ${id.slice('control/'.length)}`, document.format as number, KEYED_ROWS_FORMAT);
      // Controls arrive both from the feed and from direct reads, so an older one can come after a newer one.
      if ((document.sequence as number) <= ((this.documents.get(id)?.sequence as number | undefined) ?? 0)) return;
    }
    if (id.startsWith('announcement/') && (document.tick as Tick) < (this.documents.get(id)?.tick as Tick)) return;
    this.documents.set(id, document);
    if (id.startsWith('progress/')) this.progresses.set(id, progressOf(document, this.progresses.get(id)));
    this.tell(id);
  }

  /** Only top-level fields are ever updated. */
  update(id: string, fields: Record<string, unknown>): void {
    this.replace({ ...this.documents.get(id), ...fields, _id: id });
  }

  remove(id: string): void {
    this.documents.delete(id);
    this.progresses.delete(id);
    this.tell(id);
  }

  reset(documents: readonly BoardDocument[]): void {
    const ids = new Set(documents.map(({ _id }) => _id));
    for (const id of this.documents.keys()) if (!ids.has(id)) this.remove(id);
    for (const document of documents) this.replace(document);
  }

  private tell(id: string): void {
    this.listeners.get(id)?.forEach((listener) => listener());
  }
}

function progressOf(document: BoardDocument, before: Progress = NO_PROGRESS): Progress {
  const passed = partitionFieldsOf(document).map((field) => decodeInstant(document[field] as string));
  const { tick, at } = earliestOf(passed);
  const parked = (document.parked as number | undefined) ?? 0;
  // A newly added partition has passed no watermark yet. The earlier progress is still true, so keep it.
  return tick === '' || tick < before.tick ? { ...before, parked } : { tick, asOf: at - CLOCK_SKEW_MS, parked };
}
