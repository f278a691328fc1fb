import type { mongo } from 'mongoose';
import { decode, findEncoded } from '../mongo/find-all.js';
import { EVENTS_ONLY, type EventsDocument } from './log-document.js';
import type { Log } from './log.js';

const PAGE_DOCUMENTS = 1000;

export interface LogPage {
  readonly size: number;
  /** The id of its last document. */
  readonly cursor: mongo.ObjectId;
  /** Its documents, which are decoded so many at a time. */
  batches(size: number): Iterable<EventsDocument[]>;
}

function* decodeBatches(page: readonly Uint8Array[], size: number): Generator<EventsDocument[]> {
  for (let start = 0; start < page.length; start += size) {
    yield page.slice(start, start + size).map((bytes) => decode(bytes));
  }
}

/**
 * Reads every document that was stored before the call, in pages of bounded size, in `_id` order. That is their order
 * on disk; reading stream by stream would cost a disk read for each once the log outgrows MongoDB's cache. Ids follow
 * the primary's clock, so a stream's documents are almost always in order, but the reader must fill any gap.
 */
export async function* readHistory(log: Log, after?: mongo.ObjectId): AsyncGenerator<LogPage> {
  const { documents } = await log.open();
  const last = await documents.findOne({}, { sort: { _id: -1 }, projection: { _id: 1 } });
  if (!last) return;
  // A single batch, which MongoDB keeps below 16 MB.
  const options = {
    projection: EVENTS_ONLY,
    sort: { _id: 1 },
    limit: PAGE_DOCUMENTS,
    batchSize: PAGE_DOCUMENTS,
    singleBatch: true,
  } as const;
  const read = ($gt?: mongo.ObjectId): Promise<Uint8Array[]> =>
    findEncoded(documents, { _id: { $gt, $lte: last._id } }, options);
  for (let page = await read(after); page.length > 0;) {
    const cursor = decode<mongo.WithId<EventsDocument>>(page.at(-1)!)._id;
    const ahead = read(cursor);
    ahead.catch(() => undefined);
    yield { size: page.length, cursor, batches: decodeBatches.bind(undefined, page) };
    page = await ahead;
  }
}
