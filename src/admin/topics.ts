import { Arg, Ctx, Field, Float, Int, ObjectType, Query, Resolver } from 'type-graphql';
import { Access } from '../resolvers/access/access.js';
import { DateTime } from '../resolvers/scalars.js';
import type { Brokers } from '../kafka/brokers.js';
import { withReader } from '../kafka/partition-reader.js';
import type { IncomingRecord } from '../kafka/record.js';
import { CHECKPOINT_GROUP } from '../kafka/transactor.js';
import { badInput, notFound } from '../errors.js';
import { ADMIN, pageSize } from './resolvers.js';
import type { System } from './system.js';

/** A page ends early once its values are this large. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

@ObjectType('Partition')
class PartitionReport {
  @Field(() => Int) partition!: number;
  @Field(() => Float, { description: 'The oldest offset that it holds.' }) low!: number;
  @Field(() => Float, { description: 'The end of its committed records.' }) high!: number;
}

@ObjectType('Topic')
class TopicReport {
  @Field(() => String) name!: string;
  @Field(() => [PartitionReport]) partitions!: PartitionReport[];
}

@ObjectType('GroupPartition')
class GroupPartitionReport {
  @Field(() => String) topic!: string;
  @Field(() => Int) partition!: number;
  @Field(() => Float, { nullable: true }) committed!: number | null;
  @Field(() => Float) lag!: number;
}

@ObjectType('Group')
class GroupReport {
  @Field(() => String) name!: string;
  @Field(() => Float) lag!: number;
  @Field(() => [GroupPartitionReport]) partitions!: GroupPartitionReport[];
}

@ObjectType('RecordHeader')
class HeaderReport {
  @Field(() => String) name!: string;
  @Field(() => String, { nullable: true }) value!: string | null;
}

@ObjectType('Record')
class RecordReport {
  @Field(() => Float) offset!: number;
  @Field(() => DateTime) time!: Date;
  @Field(() => String, { nullable: true }) key!: string | null;
  @Field(() => String, { nullable: true, description: 'Read as UTF-8.' }) value!: string | null;
  @Field(() => String, { nullable: true, description: 'The exact bytes.' }) valueBase64!: string | null;
  @Field(() => [HeaderReport]) headers!: HeaderReport[];
}

@ObjectType('RecordPage')
class RecordPageReport {
  @Field(() => [RecordReport]) records!: RecordReport[];
  @Field(() => Float, { description: 'The `from` of the next page.' }) next!: number;
  @Field(() => Boolean) hasNextPage!: boolean;
}

function recordReport({ offset, timestamp, key, value, headers }: IncomingRecord): RecordReport {
  return {
    offset,
    time: new Date(timestamp),
    key: key?.toString() ?? null,
    value: value?.toString() ?? null,
    valueBase64: value?.toString('base64') ?? null,
    headers: Object.entries(headers).flatMap(([name, values]) =>
      [values].flat().map((bytes) => ({ name, value: bytes?.toString() ?? null })),
    ),
  };
}

async function listTopics(brokers: Brokers): Promise<TopicReport[]> {
  const names = (await brokers.topics()).filter((name) => !name.startsWith('__')).sort();
  return Promise.all(
    names.map(async (name) => ({
      name,
      partitions: (await brokers.offsetRanges(name)).map((ends, partition) => ({ partition, ...ends })),
    })),
  );
}

export async function groupReport(brokers: Brokers, name: string): Promise<GroupReport> {
  const byTopic = (await brokers.topicsOf(name)).sort().map(async (topic) => {
    const committed = await brokers.committed(name, topic);
    return (await brokers.offsetRanges(topic)).map(({ low, high }, partition) => {
      const offset = committed[partition] ?? -1;
      return {
        topic,
        partition,
        committed: offset < 0 ? null : offset,
        lag: Math.max(0, high - Math.max(low, offset)),
      };
    });
  });
  const partitions = (await Promise.all(byTopic)).flat();
  return { name, partitions, lag: partitions.reduce((sum, { lag }) => sum + lag, 0) };
}

export async function listGroups(brokers: Brokers): Promise<GroupReport[]> {
  const names = (await brokers.groups()).filter((name) => !name.endsWith(CHECKPOINT_GROUP)).sort();
  return Promise.all(names.map((name) => groupReport(brokers, name)));
}

async function readRecords(
  brokers: Brokers,
  topic: string,
  partition: number,
  from: number,
  first: number,
): Promise<RecordPageReport> {
  if (!(await brokers.topics()).includes(topic)) throw notFound(`There is no topic named "${topic}".`);
  const offsetRanges = await brokers.offsetRanges(topic);
  const { low, high } = offsetRanges[partition] ?? {};
  if (low === undefined || high === undefined) throw badInput('partition', `expected 0 to ${offsetRanges.length - 1}`);

  return withReader(brokers, topic, async (reader) => {
    const records: IncomingRecord[] = [];
    let next = Math.min(high, Math.max(low, Math.floor(from)));
    for (let bytes = 0; next < high && records.length < first && bytes < MAX_PAGE_BYTES;) {
      const fetched = await reader.read(partition, next, 0);
      const taken = fetched.records.slice(0, first - records.length);
      records.push(...taken);
      bytes += taken.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
      // Compaction can leave offsets with no record at all.
      next = taken.length < fetched.records.length ? taken.at(-1)!.offset + 1 : Math.max(fetched.next, next + 1);
    }
    return { records: records.map(recordReport), next, hasNextPage: next < high };
  });
}

@Resolver()
export class TopicResolvers {
  @Access(ADMIN)
  @Query(() => [TopicReport], { description: "The namespace's topics, named without it." })
  topics(@Ctx('system') { brokers }: System): Promise<TopicReport[]> {
    return listTopics(brokers);
  }

  @Access(ADMIN)
  @Query(() => [GroupReport], { description: "The namespace's consumer groups, with their lag in records." })
  groups(@Ctx('system') { brokers }: System): Promise<GroupReport[]> {
    return listGroups(brokers);
  }

  @Access(ADMIN)
  @Query(() => RecordPageReport, { description: "A partition's committed records. Reading them joins no group." })
  records(
    @Ctx('system') { brokers }: System,
    @Arg('topic', () => String) topic: string,
    @Arg('partition', () => Int) partition: number,
    @Arg('from', () => Float, { defaultValue: 0, description: 'An offset.' }) from: number,
    @Arg('first', () => Int, { defaultValue: 20 }) first: number,
  ): Promise<RecordPageReport> {
    return readRecords(brokers, topic, partition, from, pageSize(first));
  }
}
