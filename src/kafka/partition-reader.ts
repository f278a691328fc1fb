import type { Kafka } from 'kafkajs';
import { once } from '../concurrency/retry.js';
import type { Brokers } from './brokers.js';
import { toIncoming, type IncomingRecord } from './record.js';
import type { Fetching } from './repairs.js';

const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const FETCH_BYTES = 1024 * 1024;

/** The part of kafkajs's cluster that is used here. It has no public way to read without a group. */
interface Cluster {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  addTargetTopic(topic: string): Promise<void>;
  refreshMetadataIfNecessary(): Promise<void>;
  findTopicPartitionMetadata(topic: string): { partitionId: number; leader: number }[];
  findBroker(node: { nodeId: number }): Promise<Fetching>;
  fetchTopicsOffset(topics: object[]): Promise<{ partitions: { partition: number; offset: string }[] }[]>;
}

function createCluster(client: Kafka): Cluster {
  const create = Object.getOwnPropertySymbols(client).find(
    ({ description }) => description === 'private:Kafka:createCluster',
  )!;
  const options = { allowAutoTopicCreation: false, metadataMaxAge: 10_000, isolationLevel: READ_UNCOMMITTED };
  return (client as unknown as Record<symbol, (options: object) => Cluster>)[create]!(options);
}

/**
 * Reads one topic with no consumer group, so it leaves nothing behind and disturbs nobody. After a failure, make a new
 * one.
 */
export class PartitionReader {
  private readonly cluster: Cluster;
  private readonly fullName: string;

  private readonly connect = once(async () => {
    await this.cluster.connect();
    await this.cluster.addTargetTopic(this.fullName);
  });

  constructor(
    brokers: Brokers,
    private readonly topic: string,
  ) {
    this.cluster = createCluster(brokers.client);
    this.fullName = brokers.prefix + topic;
  }

  /** By partition, the offset that the next record will get. Transactions that are still open lie below it. */
  async ends(): Promise<number[]> {
    const partitions = (await this.metadata()).map(({ partitionId }) => ({ partition: partitionId }));
    const [found] = await this.cluster.fetchTopicsOffset([{ topic: this.fullName, partitions, fromBeginning: false }]);
    return found!.partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
  }

  /** Some committed records from `offset` on, and where to go on. It waits up to `waitMs` for there to be any. */
  async read(partition: number, offset: number, waitMs: number): Promise<{ records: IncomingRecord[]; next: number }> {
    const { leader } = (await this.metadata()).find(({ partitionId }) => partitionId === partition)!;
    const { responses } = await (
      await this.cluster.findBroker({ nodeId: leader })
    ).fetch({
      maxWaitTime: waitMs,
      isolationLevel: READ_COMMITTED,
      topics: [
        { topic: this.fullName, partitions: [{ partition, fetchOffset: String(offset), maxBytes: FETCH_BYTES }] },
      ],
    });
    const messages = (responses[0]?.partitions[0]?.messages ?? []).filter(
      (message) => Number(message.offset) >= offset,
    );
    return {
      records: messages
        .filter(({ isControlRecord }) => !isControlRecord)
        .map((message) => toIncoming(this.topic, partition, message)),
      next: messages.length > 0 ? Number(messages.at(-1)!.offset) + 1 : offset,
    };
  }

  close(): Promise<void> {
    return this.cluster.disconnect().catch(() => undefined);
  }

  private async metadata(): Promise<ReturnType<Cluster['findTopicPartitionMetadata']>> {
    await this.connect();
    await this.cluster.refreshMetadataIfNecessary();
    return this.cluster.findTopicPartitionMetadata(this.fullName);
  }
}

export async function withReader<Result>(
  brokers: Brokers,
  topic: string,
  work: (reader: PartitionReader) => Promise<Result>,
): Promise<Result> {
  const reader = new PartitionReader(brokers, topic);
  try {
    return await work(reader);
  } finally {
    await reader.close();
  }
}
