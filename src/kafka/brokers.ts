import kafkajs, { type Admin, type Kafka } from 'kafkajs';
import type { Logger } from 'pino';
import { backoff, once, pause } from '../concurrency/retry.js';
import { createClient, type KafkaSettings } from './client.js';

const LEADER_ATTEMPTS = 8;

export interface OffsetRange {
  /** The oldest offset that the partition still holds. */
  readonly low: number;
  /** The offset that its next record will get. */
  readonly high: number;
}

/** For a topic that has to be created. What is omitted comes from the settings. */
export interface TopicOptions {
  readonly partitions?: number;
  readonly retentionMs?: number;
  readonly maxRecordBytes?: number;
}

function isUnknownTopic(error: Error & { type?: string }): boolean {
  return error.type === 'UNKNOWN_TOPIC_OR_PARTITION' || (error.cause instanceof Error && isUnknownTopic(error.cause));
}

/** A Kafka cluster. It adds and strips the namespace prefix, so code outside this folder uses names without it. */
export class Brokers {
  readonly client: Kafka;
  /** Sends and transactions that have failed, for the metrics. */
  failedSends = 0;
  private readonly calls = new WeakMap<Admin, number>();
  private admin: Admin | undefined;
  private connect = this.connection();

  constructor(
    private readonly settings: KafkaSettings,
    readonly prefix: string,
    readonly logger: Logger,
  ) {
    this.client = createClient(settings, logger);
  }

  /** Creates the topic if it is missing, and returns once all its partitions have leaders. */
  async ensureTopic(name: string, options: TopicOptions = {}): Promise<void> {
    const { partitions = this.settings.partitions, retentionMs = this.settings.retentionMs, maxRecordBytes } = options;
    const topic = this.prefix + name;
    await this.withAdmin(async (admin) => {
      if ((await admin.listTopics()).includes(topic)) return;
      const replicationFactor =
        this.settings.replicationFactor ?? Math.min(3, (await admin.describeCluster()).brokers.length);
      const configEntries = [
        { name: 'retention.ms', value: String(retentionMs) },
        { name: 'min.insync.replicas', value: String(Math.max(1, replicationFactor - 1)) },
        ...(maxRecordBytes ? [{ name: 'max.message.bytes', value: String(maxRecordBytes) }] : []),
      ];
      await admin.createTopics({
        topics: [{ topic, numPartitions: partitions, replicationFactor, configEntries }],
        waitForLeaders: false,
      });
    });
    await this.untilLed(name);
  }

  /** By partition. */
  async offsetRanges(topic: string): Promise<OffsetRange[]> {
    const partitions = await this.withAdmin((admin) => admin.fetchTopicOffsets(this.prefix + topic));
    return partitions
      .sort((a, b) => a.partition - b.partition)
      .map(({ low, high }) => ({ low: Number(low), high: Number(high) }));
  }

  /** By partition; negative where the group has committed nothing. */
  async committed(group: string, topic: string): Promise<number[]> {
    return (await this.checkpoints(group, topic)).map(({ offset }) => offset);
  }

  /** The committed offsets, each with the note that was stored with it. */
  async checkpoints(group: string, topic: string): Promise<{ offset: number; note: string }[]> {
    const [found] = await this.withAdmin((admin) =>
      admin.fetchOffsets({ groupId: this.prefix + group, topics: [this.prefix + topic] }),
    );
    return (found?.partitions ?? [])
      .sort((a, b) => a.partition - b.partition)
      .map(({ offset, metadata }) => ({ offset: Number(offset), note: metadata ?? '' }));
  }

  /** The topics in which a group has committed offsets. */
  async topicsOf(group: string): Promise<string[]> {
    const offsets = await this.withAdmin((admin) => admin.fetchOffsets({ groupId: this.prefix + group }));
    return this.ours(offsets.map(({ topic }) => topic));
  }

  /** True if Kafka keeps only the newest record of each key. */
  async isCompacted(topic: string): Promise<boolean> {
    const resource = {
      type: kafkajs.ConfigResourceTypes.TOPIC,
      name: this.prefix + topic,
      configNames: ['cleanup.policy'],
    };
    const { resources } = await this.withAdmin((admin) =>
      admin.describeConfigs({ resources: [resource], includeSynonyms: false }),
    );
    return resources[0]!.configEntries.some(({ configValue }) => configValue.includes('compact'));
  }

  async groups(): Promise<string[]> {
    const { groups } = await this.withAdmin((admin) => admin.listGroups());
    return this.ours(groups.map(({ groupId }) => groupId));
  }

  async topics(): Promise<string[]> {
    return this.ours(await this.withAdmin((admin) => admin.listTopics()));
  }

  async deleteGroups(groups: readonly string[]): Promise<void> {
    if (groups.length > 0)
      await this.withAdmin((admin) => admin.deleteGroups(groups.map((name) => this.prefix + name)));
  }

  async deleteTopics(topics: readonly string[]): Promise<void> {
    await this.withAdmin((admin) => admin.deleteTopics({ topics: topics.map((name) => this.prefix + name) }));
  }

  async close(): Promise<void> {
    const { admin } = this;
    this.admin = undefined;
    this.connect = this.connection();
    await admin?.disconnect();
  }

  /**
   * A kafkajs admin asks for the metadata of every topic that it has ever named, so one that has gone fails all later
   * calls. Hence a failure ends the connection, and work that met an unknown topic is tried once on a new one.
   */
  withAdmin<Result>(work: (admin: Admin) => Promise<Result>): Promise<Result> {
    return this.attempt(work).catch((error: Error) => {
      if (!isUnknownTopic(error)) throw error;
      return this.attempt(work);
    });
  }

  private async attempt<Result>(work: (admin: Admin) => Promise<Result>): Promise<Result> {
    const admin = await this.connect();
    this.calls.set(admin, (this.calls.get(admin) ?? 0) + 1);
    try {
      return await work(admin);
    } catch (error) {
      if (this.admin === admin) [this.admin, this.connect] = [undefined, this.connection()];
      throw error;
    } finally {
      this.calls.set(admin, this.calls.get(admin)! - 1);
      if (this.admin !== admin && this.calls.get(admin) === 0) await admin.disconnect();
    }
  }

  private connection(): () => Promise<Admin> {
    return once(async () => {
      const admin = this.client.admin();
      await admin.connect();
      return (this.admin = admin);
    });
  }

  private async untilLed(topic: string): Promise<void> {
    for (let attempt = 0; ; attempt++) {
      try {
        return void (await this.offsetRanges(topic));
      } catch (error) {
        if (attempt === LEADER_ATTEMPTS) throw error;
        await pause(backoff(attempt, 20));
      }
    }
  }

  private ours(names: readonly string[]): string[] {
    return names.filter((name) => name.startsWith(this.prefix)).map((name) => name.slice(this.prefix.length));
  }
}
