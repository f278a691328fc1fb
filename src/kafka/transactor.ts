import type { Producer, Transaction } from 'kafkajs';
import type { Brokers } from './brokers.js';
import { javaPartitioner } from './partitioner.js';
import { splitByBytes } from './publisher.js';
import type { OutgoingRecord } from './record.js';

/** A killed writer's open transaction holds its topics' readers back until it is taken over, or for about this long. */
const TRANSACTION_TIMEOUT_MS = 60_000;

/** Groups with this ending have no members. They only keep a transactor's checkpoint. */
export const CHECKPOINT_GROUP = '.done';

type Sends = Iterable<readonly [topic: string, records: readonly OutgoingRecord[]]>;

/** How far a writer has come. Kafka stores it in the same transaction as the records. */
export interface Checkpoint {
  readonly offset: number;
  readonly note: string;
}

/**
 * Writes records exactly once, as seen by `read_committed` consumers. `takeOver` fences every earlier transactor of the
 * same name and partition, so the checkpoint that it then reads stays true until one of this one's commits fails.
 */
export class Transactor {
  private open: { producer: Producer; begun: Transaction | undefined } | undefined;

  constructor(
    private readonly brokers: Brokers,
    private readonly name: string,
    /** The partition under which the checkpoint is kept. */
    private readonly topic: string,
    private readonly partition: number,
  ) {}

  async takeOver(): Promise<Checkpoint> {
    await this.close();
    const { brokers, name, topic, partition } = this;
    const producer = brokers.client.producer({
      transactionalId: `${brokers.prefix}${name}.${partition}`,
      transactionTimeout: TRANSACTION_TIMEOUT_MS,
      allowAutoTopicCreation: false,
      createPartitioner: javaPartitioner,
      // A retry by kafkajs chooses partitions anew, and sends again to brokers that have yet to answer. Either would
      // put records into the transaction twice, so a failed send fails the transaction.
      retry: { retries: 0 },
    });
    this.open = { producer, begun: undefined };
    await producer.connect();
    this.open.begun = await producer.transaction();
    const { offset = -1, note = '' } = (await brokers.checkpoints(name + CHECKPOINT_GROUP, topic))[partition] ?? {};
    return { offset, note };
  }

  /** After a failure the outcome is unknown. Call `takeOver`, whose checkpoint shows whether the commit happened. */
  commit(sends: Sends, checkpoint: Checkpoint): Promise<void> {
    return this.transact(sends, checkpoint).catch((error: unknown) => {
      this.brokers.failedSends++;
      throw error;
    });
  }

  private async transact(sends: Sends, checkpoint: Checkpoint): Promise<void> {
    const { prefix } = this.brokers;
    const open = this.open!;
    const transaction = open.begun ?? (await open.producer.transaction());
    open.begun = undefined;
    for (const [topic, records] of sends) {
      for (const messages of splitByBytes(records))
        await transaction.send({ topic: prefix + topic, messages, acks: -1 });
    }
    const partitions = [{ partition: this.partition, offset: String(checkpoint.offset), metadata: checkpoint.note }];
    await transaction.sendOffsets({
      consumerGroupId: prefix + this.name + CHECKPOINT_GROUP,
      topics: [{ topic: prefix + this.topic, partitions }],
    });
    await transaction.commit();
  }

  async close(): Promise<void> {
    const { open } = this;
    this.open = undefined;
    await open?.producer.disconnect().catch(() => undefined);
  }
}
