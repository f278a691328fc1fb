import { hash, randomUUID } from 'node:crypto';
import mongoose, { type mongo } from 'mongoose';
import type { ClusterClock } from '../mongo/cluster-clock.js';
import type { Database } from '../mongo/cluster.js';

const DUE_BATCH = 500;
const CLAIM_MS = 15_000;

/** A Kafka record, byte for byte. */
export interface StoredRecord {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: number;
  readonly key: mongo.Binary | null;
  readonly value: mongo.Binary | null;
  readonly headers: readonly (readonly [string, mongo.Binary])[];
}

/** A command that is to be sent later. */
export interface StoredTimer {
  readonly aggregate: string;
  readonly name: string;
  readonly streamId: string | null;
  /** JSON, or empty for none. */
  readonly input: string;
  readonly commandId: string;
  readonly correlationId: string;
  readonly causationId: string;
}

interface Work {
  readonly _id: string;
  readonly consumer: string;
  /** The stream, `<topic>/<partition>/<offset>`, or the timer's key. */
  readonly key: string;
  /** When to try again. Null means that it waits for an operator. */
  readonly dueAt: Date | null;
  readonly cause: string;
  readonly attempts: number;
  readonly since: Date;
}

/** A stream that waits at an event. Kind `stream` is listed among the dead letters; `retry` is not, or not yet. */
export interface StreamWork extends Work {
  readonly kind: 'stream' | 'retry';
  /** The event that failed. A parked row of a table has none. */
  readonly version?: number;
  /** The highest version that waits behind it, or 0. */
  readonly through: number;
  /** The version that an operator has told a reaction to go past. */
  readonly skip?: number;
  /** For a reaction: the attempts that count towards parking it. */
  readonly failures?: number;
}

/** A record that could not be used, kept so that it can be redriven. */
export interface RecordWork extends Work {
  readonly kind: 'record';
  readonly record: StoredRecord;
  readonly version?: never;
}

export interface TimerWork extends Work {
  readonly kind: 'timer';
  readonly timer: StoredTimer;
  /** The attempts that count towards parking it. */
  readonly failures?: number;
  /** Set once it has failed too often, which makes it a dead letter. */
  readonly parked?: boolean;
  readonly version?: never;
}

/** Something that a consumer has put off: a stream to retry, a dead letter or a timer. */
export type DueWork = StreamWork | RecordWork | TimerWork;

/** The fields that the store fills in are left out. `through` is only ever raised. */
type Given<Kind extends DueWork> = Omit<Kind, keyof Omit<Work, 'key' | 'dueAt' | 'cause'> | 'through'> & {
  readonly through?: number;
};

export type PutOffStream = Given<StreamWork>;
export type PutOff = PutOffStream | Given<RecordWork>;

const schema = new mongoose.Schema({ _id: String, consumer: String, kind: String, dueAt: Date, parked: Boolean })
  .index({ consumer: 1, dueAt: 1 })
  // Finds the few dead letters among the many timers.
  .index({ kind: 1, parked: 1 });

/** A caller that only ever filters for one kind of work may pass that kind as the type argument. */
export function dueWorkIn<Kind extends DueWork = DueWork>(database: Database): () => Promise<mongo.Collection<Kind>> {
  return database.collection('due', schema);
}

/** One consumer's due work, which lives in the same database as its checkpoints. */
export class DueWorkStore {
  readonly all: () => Promise<mongo.Collection<DueWork>>;
  /**
   * Due times use MongoDB's clock, so that a jump in this process's clock neither fires timers early nor delays
   * retries.
   */
  readonly clock: ClusterClock;

  constructor(
    database: Database,
    readonly consumer: string,
  ) {
    this.all = dueWorkIn(database);
    this.clock = database.cluster.clock;
  }

  /** Short, since operators type it. A stream keeps its id as it goes from retrying to parked. */
  idOf(kind: DueWork['kind'], key: string): string {
    return hash('sha256', `${this.consumer}\n${kind === 'retry' ? 'stream' : kind}\n${key}`, 'hex').slice(0, 20);
  }

  /** By key. Asking for streams finds those that wait for a retry too. */
  find(kind: 'stream', keys: readonly string[]): Promise<Map<string, StreamWork>>;
  find(kind: 'record', keys: readonly string[]): Promise<Map<string, RecordWork>>;
  async find(kind: DueWork['kind'], keys: readonly string[]): Promise<Map<string, DueWork>> {
    const found = await (await this.all()).find({ _id: { $in: keys.map((key) => this.idOf(kind, key)) } }).toArray();
    return new Map(found.map((work) => [work.key, work]));
  }

  /** Takes work that is due. No other process gets it for a while, and it comes due again if this one dies. */
  async claim(): Promise<DueWork[]> {
    const all = await this.all();
    const clock = await this.clock.known();
    const due = { consumer: this.consumer, dueAt: { $lte: clock.now() } };
    const found = await all.find(due, { sort: { dueAt: 1 }, limit: DUE_BATCH, projection: { _id: 1 } }).toArray();
    if (found.length === 0) return [];
    const ids = { _id: { $in: found.map(({ _id }) => _id) } };
    const claim = randomUUID();
    await all.updateMany({ ...due, ...ids }, { $set: { claim, dueAt: clock.now(CLAIM_MS) } });
    return all.find({ ...ids, claim }).toArray();
  }

  /** Returns how many are new. */
  async put(entries: readonly PutOff[], session?: mongo.ClientSession): Promise<number> {
    if (entries.length === 0) return 0;
    const writes = entries.map(({ through = 0, ...fields }) => ({
      updateOne: {
        filter: { _id: this.idOf(fields.kind, fields.key) },
        update: {
          $set: fields,
          $max: { through },
          $inc: { attempts: 1 },
          $setOnInsert: { consumer: this.consumer, since: this.clock.now() },
        },
        upsert: true,
      },
    }));
    return (await (await this.all()).bulkWrite(writes, { session })).upsertedCount;
  }

  /**
   * Removes finished work, and returns how many. A stream stays if a version above `reached` has queued behind it
   * since.
   */
  async clear(done: readonly { _id: string; reached?: number }[], session?: mongo.ClientSession): Promise<number> {
    if (done.length === 0) return 0;
    const writes = done.map(({ _id, reached = 0 }) => ({ deleteOne: { filter: { _id, through: { $lte: reached } } } }));
    return (await (await this.all()).bulkWrite(writes, { session })).deletedCount;
  }

  async clearAll(): Promise<void> {
    await (await this.all()).deleteMany({ consumer: this.consumer });
  }
}
