import type { Announcement } from '../model/announcement.js';
import { CLOCK_SKEW_MS } from '../model/clock.js';
import { checkFormat } from '../model/format.js';
import type { Control } from './copy.js';

export const BOARD = 'board';

export type BoardDocument = { readonly _id: string } & Record<string, unknown>;

export interface Progress {
  /** In milliseconds; null until the copy has first caught up. */
  readonly asOf: number | null;
  readonly parked: number;
}

export const boardIds = {
  control: (projection: string): string => `control/${projection}`,
  progress: (copy: string): string => `progress/${copy}`,
  announcement: (topic: string): string => `announcement/${topic}`,
};

/** The field of a progress document that holds the newest announcement that one partition has passed. */
export function partitionField(topic: string, partition: number): string {
  return `${topic.replaceAll('.', '%2E')}/${partition}`;
}

const NO_PROGRESS: Progress = { asOf: null, parked: 0 };

/**
 * This process's view of the few documents that all roles share: which copy of each projection is live, how far each
 * copy has come, and what the relays have announced. The feed keeps it, so reading it costs no round trip.
 */
export class Board {
  private readonly documents = new Map<string, BoardDocument>();
  private readonly progresses = new Map<string, Progress>();
  private readonly listeners = new Map<string, Set<() => void>>();

  control(projection: string): Control | undefined {
    return this.documents.get(boardIds.control(projection)) as Control | undefined;
  }

  announcement(topic: string): Announcement | undefined {
    return this.documents.get(boardIds.announcement(topic)) as Announcement | undefined;
  }

  progress(copy: string): Progress {
    return this.progresses.get(boardIds.progress(copy)) ?? NO_PROGRESS;
  }

  /** The partitions of a topic that the copy has ever reported on. */
  partitionsOf(copy: string, topic: string): number[] {
    const fields = Object.keys(this.documents.get(boardIds.progress(copy)) ?? {});
    const numbers = fields.map((field) => Number(field.slice(field.lastIndexOf('/') + 1)));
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
      checkFormat(`The projection ${id.slice('control/'.length)}`, document.format as number);
      // A control is also read directly, so an older one can arrive after a newer.
      if ((document.sequence as number) <= ((this.documents.get(id)?.sequence as number | undefined) ?? 0)) return;
    }
    if (id.startsWith('announcement/') && (document.at as number) < (this.documents.get(id)?.at as number)) return;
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
  const passed = Object.entries(document).flatMap(([field, at]) => (field.includes('/') ? (at as number) : []));
  const oldest = Math.min(...passed);
  // A partition that was just added has passed nothing, which takes back nothing that was true before.
  const asOf = passed.length > 0 && oldest > 0 ? Math.max(oldest - CLOCK_SKEW_MS, before.asOf ?? 0) : before.asOf;
  return { asOf, parked: (document.parked as number | undefined) ?? 0 };
}
