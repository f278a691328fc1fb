import type { RawEvent } from '../model/events.js';
import { splitStreamName } from '../model/names.js';
import { findAll } from '../mongo/find-all.js';
import { BY_VERSION, eventsOf, MAX_DOCUMENT_EVENTS, type LogDocument } from './log-document.js';
import type { Log } from './log.js';

const PAGE_DOCUMENTS = 2000;

/** The first document that a scan has not yet read. */
export type ScanCursor = Pick<LogDocument, 'stream' | 'first' | 'slot'>;

/** The versions of a stream above `after`, up to and including `through`. */
export interface Range {
  readonly stream: string;
  readonly after: number;
  readonly through: number;
}

/** Finds the log that holds an aggregate's streams. */
export type LogOf = (aggregate: string) => Log;

/**
 * Reads every document of an aggregate, in stream and version order, in pages of bounded size. It sees all that was
 * stored before it began, but may miss later writes. To get those, follow a change stream or Kafka from before the
 * scan.
 */
export async function* scan(
  log: Log,
  aggregate: string,
  from: ScanCursor = { stream: `${aggregate}/`, first: 0, slot: 0 },
  pageSize = PAGE_DOCUMENTS,
): AsyncGenerator<{ documents: LogDocument[]; cursor: ScanCursor }> {
  const { documents } = await log.open();
  // '0' is the character after '/', so this is just past the aggregate's last stream.
  const max = { stream: `${aggregate}0`, first: 0, slot: 0 };
  // A single batch, which MongoDB keeps below 16 MB.
  const options = {
    hint: BY_VERSION,
    max,
    projection: { _id: 0 },
    limit: pageSize,
    batchSize: pageSize,
    singleBatch: true,
  };
  for (let cursor = from; ;) {
    const page = await findAll(documents, {}, { min: cursor, ...options });
    if (page.length === 0) return;
    const { stream, first, slot } = page.at(-1)!;
    cursor = { stream, first, slot: slot + 1 };
    yield { documents: page, cursor };
  }
}

/**
 * Reads the events in these ranges. Each item is a stream's name and some of its events, in order within the stream.
 */
export type Replay = (ranges: readonly Range[]) => AsyncIterable<[string, RawEvent[]]> | Iterable<[string, RawEvent[]]>;

export function replayFrom(logOf: LogOf): Replay {
  return (ranges) => replay(logOf, ranges);
}

async function* replay(logOf: LogOf, ranges: readonly Range[]): AsyncGenerator<[string, RawEvent[]]> {
  const byStream = new Map(ranges.map((range) => [range.stream, range]));
  for (const [log, group] of Map.groupBy(ranges, ({ stream }) => logOf(splitStreamName(stream).aggregate))) {
    // The index holds only a document's first version, so start early enough to find the one that contains `after + 1`.
    const bounds = group.map(({ stream, after, through }) => ({
      stream,
      from: Math.max(1, after + 1 - MAX_DOCUMENT_EVENTS),
      to: through,
    }));
    for await (const document of log.documents(bounds)) {
      const { after, through } = byStream.get(document.stream)!;
      if (document.last <= after || document.first > through) continue;
      yield [document.stream, eventsOf(document).filter(({ version }) => after < version && version <= through)];
    }
  }
}
