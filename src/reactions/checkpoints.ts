import mongoose, { type mongo } from 'mongoose';
import type { DueWork, DueWorkStore, StreamWork, TimerWork } from '../consumer/due-work.js';
import { CORRELATION_HEADER } from '../consumer/topic-event.js';
import { ORIGIN_HEADER, splitOrigin, type Origin } from '../consistency/origin.js';
import { batched } from '../mongo/batcher.js';
import type { Database } from '../mongo/cluster.js';
import { outgoingIn, type OutgoingDocument } from './outgoing.js';
import type { Deferred } from './run-handler.js';

interface Checkpoint {
  _id: string;
  version: number;
}

/** A stream's events up to `version` have been handled. */
export interface Advance {
  readonly stream: string;
  readonly version: number;
  readonly deferred: readonly (Deferred & { readonly origin: Origin | undefined })[];
}

/**
 * The last version of each stream that one reaction has handled. It is kept in the module's write database, so it
 * survives the loss of Kafka's offsets.
 */
export class Checkpoints {
  private readonly checkpoints: () => Promise<mongo.Collection<Checkpoint>>;
  private readonly outgoing: () => Promise<mongo.Collection<OutgoingDocument>>;

  /** A stream's checkpoint, and the work that it waits behind if there is any. */
  readonly read = batched(
    async (streams: string[]): Promise<{ version: number; waiting: StreamWork | undefined }[]> => {
      const [versions, waiting] = await Promise.all([this.versions(streams), this.due.find('stream', streams)]);
      return streams.map((stream) => ({ version: versions.get(stream) ?? 0, waiting: waiting.get(stream) }));
    },
  );

  /**
   * Raises checkpoints. The handlers' timers and records are stored in the same transaction, and only for events beyond
   * the old checkpoint, so a handler that runs twice stores them once.
   */
  readonly advance = batched(async (advances: Advance[]): Promise<void[]> => {
    if (advances.every(({ deferred }) => deferred.length === 0)) {
      await this.raise(advances);
      return [];
    }
    const [due, outgoing] = [await this.due.all(), await this.outgoing()];
    await this.database.transaction(async (session) => {
      const before = await this.versions(
        advances.map(({ stream }) => stream),
        session,
      );
      const fresh = advances.flatMap(({ stream, deferred }) =>
        deferred.filter(({ event }) => event.version > (before.get(stream) ?? 0)),
      );
      await this.raise(advances, session);
      const timers = [...new Map(fresh.flatMap((effects) => [...effects.timers]))].map(([key, set]) =>
        this.timerWrite(key, set),
      );
      if (timers.length > 0) await due.bulkWrite(timers, { session, ordered: false });
      const records = fresh.flatMap((effects) => this.recordsOf(effects));
      if (records.length > 0) await outgoing.insertMany(records, { session });
    });
    return [];
  });

  constructor(
    private readonly database: Database,
    private readonly due: DueWorkStore,
  ) {
    // `marks.` is the stored name for checkpoints.
    this.checkpoints = database.collection(
      `marks.${due.consumer}`,
      new mongoose.Schema({ _id: String, version: Number }),
    );
    this.outgoing = outgoingIn(database);
  }

  private async versions(streams: string[], session?: mongo.ClientSession): Promise<Map<string, number>> {
    const found = await (
      await this.checkpoints()
    )
      .find({ _id: { $in: streams } }, { session, batchSize: streams.length + 1 })
      .toArray();
    return new Map(found.map(({ _id, version }) => [_id, version]));
  }

  private async raise(advances: readonly Advance[], session?: mongo.ClientSession): Promise<void> {
    const writes = advances.map(({ stream, version }) => ({
      updateOne: { filter: { _id: stream }, update: { $max: { version } }, upsert: true },
    }));
    await (await this.checkpoints()).bulkWrite(writes, { session, ordered: false });
  }

  private timerWrite(
    key: string,
    set: Pick<TimerWork, 'dueAt' | 'timer'> | null,
  ): mongo.AnyBulkWriteOperation<DueWork> {
    const filter = { _id: this.due.idOf('timer', key) };
    if (!set) return { deleteOne: { filter } };
    const replacement = {
      ...set,
      consumer: this.due.consumer,
      kind: 'timer' as const,
      key,
      cause: '',
      attempts: 0,
      since: this.due.clock.now(),
    };
    return { replaceOne: { filter, replacement, upsert: true } };
  }

  private recordsOf({ event, origin, records }: Advance['deferred'][number]): OutgoingDocument[] {
    const byTopic = Map.groupBy(records, ({ topic }) => topic);
    return records.map((record) => {
      const headers: Record<string, string> = { [CORRELATION_HEADER]: event.correlationId };
      if (origin) headers[ORIGIN_HEADER] = splitOrigin(origin, byTopic.get(record.topic)!.length);
      return { ...record, consumer: this.due.consumer, headers, send: null };
    });
  }
}

export function hasEffects({ timers, records }: Deferred): boolean {
  return timers.size + records.length > 0;
}
