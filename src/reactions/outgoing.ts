import { randomUUID } from 'node:crypto';
import mongoose, { type mongo } from 'mongoose';
import type { Brokers } from '../kafka/brokers.js';
import { Transactor } from '../kafka/transactor.js';
import type { Topic } from '../model/topic.js';
import { followChanges, resumeTokenNow } from '../mongo/changes.js';
import type { Database } from '../mongo/cluster.js';
import { Lease } from '../mongo/lease.js';

const OUTGOING = 'outgoing';
const RECORDS_PER_SEND = 2000;
const MAX_STAMPS = 20;

/** A record that a reaction has published and Kafka may not have yet. */
export interface OutgoingDocument {
  readonly consumer: string;
  readonly topic: string;
  readonly key: string | null;
  readonly value: string;
  readonly headers: Record<string, string>;
  /** The stamps of the Kafka transactions that have tried to send it. */
  readonly send: string[] | null;
}

const schema = new mongoose.Schema({ consumer: String }).index({ consumer: 1, _id: 1 });

export function outgoingIn(database: Database): () => Promise<mongo.Collection<OutgoingDocument>> {
  return database.collection(OUTGOING, schema);
}

/**
 * MongoDB and Kafka share no transaction, so a crash between sending records and deleting them would send them twice.
 * So records are first stamped with a random id, which Kafka commits together with them. Whoever takes over asks Kafka
 * for the last stamp, and deletes the records that carry it. Stamps are appended and never replaced, since a process
 * that has lost its lease may still stamp records that its successor is sending.
 */
async function sendPending(
  outgoing: mongo.Collection<OutgoingDocument>,
  consumer: string,
  transactor: Transactor,
): Promise<boolean> {
  const pending = await outgoing
    .find({ consumer }, { sort: { _id: 1 }, limit: RECORDS_PER_SEND, batchSize: RECORDS_PER_SEND, singleBatch: true })
    .toArray();
  if (pending.length === 0) return false;
  const send = randomUUID();
  const ids = { _id: { $in: pending.map(({ _id }) => _id) } };
  await outgoing.updateMany(ids, [
    { $set: { send: { $concatArrays: [{ $slice: [{ $ifNull: ['$send', []] }, -MAX_STAMPS] }, [send]] } } },
  ]);
  await transactor.commit(
    Map.groupBy(pending, ({ topic }) => topic),
    { offset: 0, note: send },
  );
  await outgoing.deleteMany(ids);
  return true;
}

/** Carries a reaction's records to Kafka, each exactly once, for as long as it holds the lease. */
export async function sendOutgoing(
  {
    database,
    brokers,
    consumer,
    topics,
  }: { database: Database; brokers: Brokers; consumer: string; topics: readonly Topic[] },
  stopping: AbortSignal,
): Promise<void> {
  const lease = new Lease(database, `outgoing/${consumer}`);
  const send = async ({ signal }: { signal: AbortSignal }): Promise<void> => {
    for (const { name } of topics) await brokers.ensureTopic(name);
    const outgoing = await outgoingIn(database)();
    const transactor = new Transactor(brokers, consumer, topics[0]!.name, 0);
    try {
      await outgoing.deleteMany({ consumer, send: (await transactor.takeOver()).note });
      const inserts = [{ $match: { 'ns.coll': OUTGOING, operationType: 'insert' } }, { $project: { _id: 1 } }];
      let first = true;
      for await (const { changes } of followChanges(database, inserts, await resumeTokenNow(database), signal)) {
        for (let more = first || changes.length > 0; more && !signal.aborted;)
          more = await sendPending(outgoing, consumer, transactor);
        first = false;
      }
    } finally {
      await transactor.close();
    }
  };
  await lease.holdWhenFree(stopping, send);
}
