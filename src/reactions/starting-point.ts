import type { mongo } from 'mongoose';
import type { Brokers } from '../kafka/brokers.js';
import { withReader } from '../kafka/partition-reader.js';
import type { IncomingRecord } from '../kafka/record.js';
import { tickOf, type Tick } from '../consistency/instant.js';
import type { Reaction } from '../model/reaction.js';
import { isTopic } from '../model/topic.js';
import type { Database } from '../mongo/cluster.js';

/** A partition's oldest record, by which a topic can be told from one that was deleted and made again. */
type Oldest = Pick<IncomingRecord, 'offset' | 'timestamp'> | null;

/** By partition. */
interface TopicState {
  topic: string;
  offsets: number[];
  /**
   * Absent if the offsets were noted some time after the deployment. A record's timestamp must then be checked as well.
   */
  oldest?: Oldest[];
}

/** Where the logs and topics stood when a process with a reaction in its code first started. */
interface StartDocument {
  _id: string;
  /** MongoDB's logical time, which every write to a log also carries. */
  since: mongo.Timestamp;
  /** By MongoDB's clock, for events that were stored with no logical time. */
  deployedAt: Date;
  ends?: TopicState[];
}

export interface StartingPoint {
  isBefore(event: { time: string; storedAt?: Tick }): boolean;
  isRecordBefore(record: IncomingRecord): boolean;
}

function startsIn(database: Database): Promise<mongo.Collection<StartDocument>> {
  return database.collection<StartDocument>('reactions')();
}

/**
 * Records the reactions' starting point. Every process calls this before it stores a command, whatever its roles, so a
 * command that a gateway accepts before any reactor has run is still reacted to. `$min` keeps the first time, and also
 * replaces a future one that came with another cluster's dump.
 */
export async function noteDeployment(database: Database, reactions: readonly Reaction[]): Promise<void> {
  const $set = { since: { $min: ['$since', '$$CLUSTER_TIME'] }, deployedAt: { $ifNull: ['$deployedAt', '$$NOW'] } };
  const writes = reactions.map(({ name }) => ({
    updateOne: { filter: { _id: name }, update: [{ $set }], upsert: true },
  }));
  await (await startsIn(database)).bulkWrite(writes);
}

async function stateOf(brokers: Brokers, topic: string): Promise<Required<TopicState>> {
  const offsetRanges = (await brokers.topics()).includes(topic) ? await brokers.offsetRanges(topic) : [];
  const oldest: Oldest[] = [];
  await withReader(brokers, topic, async (reader) => {
    for (const [partition, { low, high }] of offsetRanges.entries()) {
      const [record] = low < high ? (await reader.read(partition, low, 0)).records : [];
      oldest.push(record ? { offset: record.offset, timestamp: record.timestamp } : null);
    }
  });
  return { topic, offsets: offsetRanges.map(({ high }) => high), oldest };
}

/** Detects a recreated topic. Otherwise a partition's offsets only rise, and its oldest record keeps its timestamp. */
function wasMadeAgain({ offsets, oldest = [] }: TopicState, now: Required<TopicState>): boolean {
  return offsets.some((end, partition) => {
    const [was, is] = [oldest[partition], now.oldest[partition]];
    if ((now.offsets[partition] ?? 0) < end) return true;
    return was && is && (is.offset === was.offset ? is.timestamp !== was.timestamp : is.offset < was.offset);
  });
}

/** Follows `noteDeployment`. It asks Kafka only about a topic whose end nobody has noted yet. */
export async function noteTopicEnds(database: Database, brokers: Brokers, { name, sources }: Reaction): Promise<void> {
  const starts = await startsIn(database);
  for (const { name: topic } of sources.filter(isTopic)) {
    const unnoted = { _id: name, 'ends.topic': { $ne: topic } };
    if (await starts.findOne(unnoted))
      await starts.updateOne(unnoted, { $push: { ends: await stateOf(brokers, topic) } });
  }
}

/** A reaction does nothing for what happened before its first deployment. */
export async function startingPoint(database: Database, brokers: Brokers, reaction: Reaction): Promise<StartingPoint> {
  await noteDeployment(database, [reaction]);
  await noteTopicEnds(database, brokers, reaction);
  const starts = await startsIn(database);
  const { since, deployedAt, ends = [] } = (await starts.findOne({ _id: reaction.name }))!;
  for (const end of ends) {
    if (end.offsets.length === 0 || !wasMadeAgain(end, await stateOf(brokers, end.topic))) continue;
    end.offsets = [];
    await starts.updateOne({ _id: reaction.name, 'ends.topic': end.topic }, { $set: { 'ends.$.offsets': [] } });
  }
  const [tick, date] = [tickOf(since), deployedAt.toISOString()];
  return {
    isBefore: ({ storedAt, time }) => (storedAt === undefined ? time < date : storedAt <= tick),
    isRecordBefore({ topic, partition, offset, timestamp }) {
      const { offsets = [], oldest } = ends.find((end) => end.topic === topic) ?? {};
      return offset < (offsets[partition] ?? 0) && (oldest !== undefined || timestamp < deployedAt.getTime());
    },
  };
}
