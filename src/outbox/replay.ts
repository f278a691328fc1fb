import type { RawEvent } from '../model/events.js';
import { groupBy } from '../model/group-by.js';
import { splitStreamName } from '../model/names.js';
import { decode, findEncoded } from '../mongo/find-all.js';
import { BY_VERSION, eventsOf, MAX_DOCUMENT_EVENTS, type LogDocument } from './log-document.js';
import type { Log } from './log.js';

const PAGE_DOCUMENTS = 1000;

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

export interface LogPage {
  readonly size: number;
  readonly cursor: ScanCursor;
  /** Its documents, which are decoded a batch at a time. */
  batches(size: number): Iterable<LogDocument[]>;
}

function* decodeBatches(page: readonly Uint8Array[], size: number): Generator<LogDocument[]> {
  for (let start = 0; start < page.length; start += size) {
    yield page.slice(start, start + size).map((bytes) => decode(bytes));
  }
}

/**
 * Every document of an aggregate, in stream and version order, in pages of bounded size. It sees all that was stored
 * before it began; what is stored meanwhile may be behind it, so the caller follows a change stream or Kafka from before.
 */
export async function* scan(
  log: Log,
  aggregate: string,
  from: ScanCursor = { stream: `${aggregate}/`, first: 0, slot: 0 },
  pageSize = PAGE_DOCUMENTS,
): AsyncGenerator<LogPage> {
  const { documents } = await log.open();
  // '0' is the character after '/', so this is just past the aggregate's last stream.
  const max = { stream: `${aggregate}0`, first: 0, slot: 0 };
  const read = (min: ScanCursor): Promise<Uint8Array[]> => {
    const options = { hint: BY_VERSION, min, max, projection: { _id: 0 }, limit: pageSize, batchSize: pageSize };
    // A single batch, which MongoDB keeps below 16 MB.
    return findEncoded(documents, {}, { singleBatch: true, ...options });
  };
  for (let page = await read(from); page.length > 0;) {
    const { stream, first, slot } = decode<LogDocument>(page.at(-1)!);
    const cursor = { stream, first, slot: slot + 1 };
    const ahead = read(cursor);
    ahead.catch(() => undefined);
    yield { size: page.length, cursor, batches: decodeBatches.bind(undefined, page) };
    page = await ahead;
  }
}

/** Gives the events in these ranges, a stream's name with some of its events at a time, in order within each stream. */
export type Replay = (ranges: readonly Range[]) => AsyncIterable<[string, RawEvent[]]> | Iterable<[string, RawEvent[]]>;

export function replayFrom(logOf: LogOf): Replay {
  return (ranges) => replay(logOf, ranges);
}

async function* replay(logOf: LogOf, ranges: readonly Range[]): AsyncGenerator<[string, RawEvent[]]> {
  const byStream = new Map(ranges.map((range) => [range.stream, range]));
  for (const [log, group] of groupBy(ranges, ({ stream }) => logOf(splitStreamName(stream).aggregate))) {
    // The index knows only where a document begins, so look back as far as one can reach.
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
