import mongoose, { type mongo } from 'mongoose';
import { checkFormat, FORMAT } from '../consistency/format.js';
import { once } from '../concurrency/retry.js';
import { batched } from '../mongo/batcher.js';
import type { Database } from '../mongo/cluster.js';
import { duplicatesIn } from '../mongo/failures.js';
import { BY_COMMAND, BY_VERSION, logSchema, type Commit, type LogDocument } from './log-document.js';

export const LOG = 'log';

/** MongoDB replaces it with its logical time as it stores the document. */
const TO_BE_FILLED = new mongoose.mongo.Timestamp({ t: 0, i: 0 });

export interface StoredCommit {
  readonly commit: Commit;
  readonly epoch: number;
  /** The version of its first event. */
  readonly first: number;
}

/** The documents of a stream whose `first` is between `from` and `to`, starting at `slot`. */
interface Bounds {
  readonly stream: string;
  readonly from: number;
  readonly slot?: number;
  readonly to?: number;
}

interface Meta {
  _id: string;
  format: number;
  epoch: number;
}

/** One module's events, which are also its outbox. */
export class Log {
  /** The unique indexes exist before anything is read or appended. */
  readonly open = once(async (): Promise<{ documents: mongo.Collection<LogDocument>; epoch: number }> => {
    await this.prepare?.();
    const metas = await this.database.collection<Meta>('meta')();
    const meta = await metas.findOneAndUpdate(
      { _id: LOG },
      { $setOnInsert: { format: FORMAT, epoch: 1 } },
      { upsert: true, returnDocument: 'after' },
    );
    checkFormat(`The database ${this.database.name}`, meta!.format);
    return { documents: await this.database.collection<LogDocument>(LOG, logSchema)(), epoch: meta!.epoch };
  });

  /**
   * Appends a document, batched with concurrent appends. Returns true once it is durable, and false if its version and
   * slot, or one of its command ids, was taken. If it throws, the document may or may not be stored, unless the error
   * `wasNeverSent`.
   */
  readonly append = batched(async (batch: LogDocument[]): Promise<boolean[]> => {
    const { documents } = await this.open();
    await this.database.cluster.awaitPrimary();
    for (const document of batch) document.storedAt = TO_BE_FILLED;
    const refused = await documents
      .insertMany(batch, { ordered: false, forceServerObjectId: true })
      .then(() => new Set<number>(), duplicatesIn);
    return batch.map((_, index) => !refused.has(index));
  });

  readonly findCommit = batched(async (wanted: { stream: string; key: string }[]) => {
    const { documents } = await this.open();
    const filter = {
      stream: { $in: wanted.map(({ stream }) => stream) },
      'commits.key': { $in: wanted.map(({ key }) => key) },
    };
    const found = new Map<string, StoredCommit>();
    for await (const document of documents.find(filter, { hint: BY_COMMAND })) {
      let { first } = document;
      for (const commit of document.commits) {
        found.set(commit.key + document.stream, { commit, epoch: document.epoch, first });
        first += commit.events.length;
      }
    }
    return wanted.map(({ stream, key }) => found.get(key + stream));
  });

  constructor(
    readonly database: Database,
    /** What else must be stored before anything is appended. */
    private readonly prepare?: () => Promise<void>,
  ) {}

  /** It takes effect for logs that are opened afterwards. */
  async setEpoch(epoch: number): Promise<void> {
    await (await this.database.collection<Meta>('meta')()).updateOne({ _id: LOG }, { $set: { epoch } });
  }

  /** In order within each stream. */
  async *documents(ranges: readonly Bounds[]): AsyncGenerator<LogDocument> {
    const { documents } = await this.open();
    // One query for each lower bound. Most streams are short and share the bound 1, and an `$or` could lose the index.
    for (const group of Map.groupBy(ranges, ({ from, slot }) => `${from}.${slot}`).values()) {
      const { from, slot } = group[0]!;
      const to = group.reduce((highest, range) => Math.max(highest, range.to ?? Infinity), 0);
      const filter = {
        stream: { $in: group.map(({ stream }) => stream) },
        first: { $gte: from, $lte: to },
        ...(slot ? { $or: [{ first: { $gt: from } }, { slot: { $gte: slot } }] } : {}),
      };
      yield* documents.find(filter, { hint: BY_VERSION, sort: BY_VERSION, projection: { _id: 0 }, batchSize: 1000 });
    }
  }

  /** The version of a stream's last event. */
  async head(stream: string): Promise<number> {
    const { documents } = await this.open();
    return (await documents.findOne({ stream }, { sort: { first: -1, slot: -1 }, projection: { last: 1 } }))?.last ?? 0;
  }
}
