import type { Consumer, ConsumerEndBatchProcessEvent, EachBatchPayload } from 'kafkajs';
import { pause } from '../concurrency/retry.js';
import type { Brokers } from './brokers.js';
import './clock-repairs.js';
import { toIncoming, type IncomingRecord } from './record.js';
import { droppedUnread, startOffsets, type TopicStart } from './start-offsets.js';

/** A fetch returns as soon as there is a record, so this only sets how often an idle member asks. */
const FETCH_WAIT_MS = 1000;
const HEARTBEAT_MS = 1000;
const SESSION_TIMEOUT_MS = 8000;
const MAX_QUEUED_BYTES = 8 * 1024 * 1024;
/** What a record is taken to weigh, apart from its value. */
const RECORD_BYTES = 100;
const MAX_BATCH_RECORDS = 4000;
/** A fetch is limited by its compressed size, so it can hold far more records than one transaction should. */
const MAX_SLICE_RECORDS = 20_000;
/** A member that has neither fetched nor been held back for this long is stuck, whatever kafkajs says. */
const STUCK_MS = 45_000;

interface Partition {
  readonly topic: string;
  readonly partition: number;
  /** The offsets up to which records have been fetched, handled, and committed to the group. */
  received: number;
  finished: number;
  committed: number;
}

interface Fetched {
  readonly from: Partition;
  readonly records: IncomingRecord[];
  readonly next: number;
  readonly bytes: number;
}

export interface Position {
  readonly topic: string;
  readonly partition: number;
  /** Every record below this offset has been handled. */
  readonly finished: number;
}

/**
 * One member of a consumer group. kafkajs only fills a bounded queue here, so fetching overlaps with handling, one
 * batch spans all partitions, and heartbeats go on however long a batch takes. A member does not recover from a
 * failure: `take` throws, and its owner makes a new one.
 */
export class Member {
  private readonly consumer: Consumer;
  private assigned: Partition[] = [];
  private joining: Promise<void> = Promise.resolve();
  private joins = 0;
  private queue: Fetched[] = [];
  private failure: Error | undefined;
  private leaving = false;
  private activeAt = performance.now();
  private roomMade: (() => void) | undefined;

  constructor(
    private readonly brokers: Brokers,
    private readonly group: string,
    private readonly topics: readonly TopicStart[],
    /** Called when there is something new for `take`: records, an assignment or a failure. */
    private readonly wake: () => void,
  ) {
    this.consumer = brokers.client.consumer({
      groupId: brokers.prefix + group,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      heartbeatInterval: HEARTBEAT_MS,
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: 15_000,
      metadataMaxAge: 10_000,
      allowAutoTopicCreation: false,
      readUncommitted: false,
      retry: { retries: 4, initialRetryTime: 100, restartOnFailure: () => Promise.resolve(false) },
    });
    const { CRASH, END_BATCH_PROCESS, FETCH, GROUP_JOIN } = this.consumer.events;
    this.consumer.on(CRASH, ({ payload }) => this.fail(payload.error));
    this.consumer.on(FETCH, () => (this.activeAt = performance.now()));
    this.consumer.on(GROUP_JOIN, ({ payload }) => {
      this.joining = this.assign(payload.memberAssignment).catch((error: Error) => this.fail(error));
    });
    this.consumer.on(END_BATCH_PROCESS, ({ payload }) => {
      // Transaction markers and aborted records move the offset without reaching `eachBatch`.
      if (payload.batchSize > 0) return;
      this.joining = this.joining.then(() => this.passOver(payload)).catch((error: Error) => this.fail(error));
    });
  }

  async join(): Promise<void> {
    await this.consumer.connect();
    await this.consumer.subscribe({
      topics: this.topics.map(({ topic }) => this.brokers.prefix + topic),
      fromBeginning: true,
    });
    await this.consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      eachBatch: (payload) => this.receive(payload),
    });
  }

  /** What has been fetched so far, in order within each partition. Call `finish` once all of it is handled. */
  take(): { records: IncomingRecord[]; finish: () => void; isEmpty: boolean } {
    if (this.failure) throw this.failure;
    if (performance.now() - this.activeAt > STUCK_MS) throw new Error(`The group ${this.group} makes no progress.`);
    const taken: Fetched[] = [];
    for (let count = 0; this.queue.length > 0 && count < MAX_BATCH_RECORDS; count += taken.at(-1)!.records.length) {
      taken.push(this.queue.shift()!);
    }
    if (this.queue.length > 0) this.wake();
    this.roomMade?.();
    return {
      // Offsets can move with no records, past transaction markers.
      isEmpty: taken.length === 0,
      records: taken.flatMap(({ records }) => records),
      finish: () => taken.forEach(({ from, next }) => (from.finished = next)),
    };
  }

  /** This member's partitions; none while it is out of touch with Kafka. */
  positions(): readonly Position[] {
    return performance.now() - this.activeAt < FETCH_WAIT_MS * 2.5 ? this.assigned : [];
  }

  async commit(): Promise<void> {
    const moved = this.assigned.filter(({ finished, committed }) => finished !== committed);
    if (moved.length === 0) return;
    const offsets = moved.map(({ topic, partition, finished }) => ({
      topic: this.brokers.prefix + topic,
      partition,
      offset: String(finished),
    }));
    await this.consumer.commitOffsets(offsets);
    moved.forEach((from, index) => (from.committed = Number(offsets[index]!.offset)));
  }

  /** Throws if a partition was emptied under this member, which no fetch reports. */
  async checkOffsets(): Promise<void> {
    for (const { topic } of this.topics) {
      const mine = this.assigned.filter((from) => from.topic === topic);
      const before = mine.map(({ received }) => received);
      const offsetRanges = await this.brokers.offsetRanges(topic);
      mine.forEach(({ partition, received }, index) => {
        const { low = 0, high = 0 } = offsetRanges[partition] ?? {};
        if (received < low || before[index]! > high) throw this.offsetsLost(topic);
      });
    }
  }

  async leave(): Promise<void> {
    this.leaving = true;
    this.roomMade?.();
    // Offsets that are not committed only cause repeats.
    await this.commit().catch(() => undefined);
    await this.consumer.disconnect().catch(() => undefined);
  }

  private async assign(assignment: Record<string, number[]>): Promise<void> {
    const join = ++this.joins;
    [this.assigned, this.queue] = [[], []];
    const assigned: Partition[] = [];
    for (const start of this.topics) {
      const offsets = await startOffsets(this.brokers, this.group, start);
      if (!offsets) throw this.offsetsLost(start.topic);
      const partitions = assignment[this.brokers.prefix + start.topic] ?? [];
      if (!start.floor) await this.reportDropped(start.topic, partitions);
      for (const partition of partitions) {
        const offset = offsets[partition]!;
        assigned.push({ topic: start.topic, partition, received: offset, finished: offset, committed: -1 });
      }
    }
    if (join !== this.joins || this.leaving) return;
    this.assigned = assigned;
    this.wake();
  }

  private async reportDropped(topic: string, partitions: readonly number[]): Promise<void> {
    const { brokers, group } = this;
    const count = await droppedUnread(brokers, group, topic, partitions);
    if (count > 0) brokers.logger.error({ group, topic, count }, 'Kafka dropped records before they were read');
  }

  private async passOver(batch: ConsumerEndBatchProcessEvent['payload']): Promise<void> {
    const from = this.find(batch.topic, batch.partition);
    const next = Number(batch.lastOffset) + 1;
    if (!from || next <= from.received) return;
    // A gap is either compaction or a loss.
    if (Number(batch.firstOffset) > from.received) await this.checkOffsets();
    this.enqueue({ from, records: [], next, bytes: 0 });
  }

  private async receive(payload: EachBatchPayload): Promise<void> {
    await this.joining;
    await this.untilThereIsRoom(payload);
    const { batch } = payload;
    const from = this.find(batch.topic, batch.partition);
    if (!from || this.leaving || this.failure || payload.isStale()) return;

    // If an offset is out of range, kafkajs silently moves to the oldest record. Detect that here.
    const fetched = Number((batch as unknown as { fetchedOffset: string }).fetchedOffset);
    if (fetched > from.received) return this.fail(this.offsetsLost(from.topic));
    if (fetched < from.received) {
      return this.consumer.seek({ topic: batch.topic, partition: from.partition, offset: String(from.received) });
    }

    payload.resolveOffset(batch.lastOffset());
    for (let start = 0; start < batch.messages.length; start += MAX_SLICE_RECORDS) {
      const end = start + MAX_SLICE_RECORDS;
      const records = batch.messages
        .slice(start, end)
        .map((message) => toIncoming(from.topic, from.partition, message));
      const bytes = records.reduce((sum, { value }) => sum + RECORD_BYTES + (value?.length ?? 0), 0);
      this.enqueue({
        from,
        records,
        next: Number(batch.messages[end]?.offset ?? Number(batch.lastOffset()) + 1),
        bytes,
      });
    }
  }

  private async untilThereIsRoom(payload: EachBatchPayload): Promise<void> {
    while (!this.leaving && this.queue.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_QUEUED_BYTES) {
      const room = new AbortController();
      this.roomMade = () => room.abort();
      await pause(HEARTBEAT_MS, room.signal);
      await payload.heartbeat();
      this.activeAt = performance.now();
    }
  }

  private enqueue(fetched: Fetched): void {
    fetched.from.received = fetched.next;
    // The batches of one fetch arrive one after another within a turn of the event loop, and are taken together.
    if (this.queue.push(fetched) === 1) setImmediate(this.wake);
  }

  private find(fullTopic: string, partition: number): Partition | undefined {
    const topic = fullTopic.slice(this.brokers.prefix.length);
    return this.assigned.find((from) => from.partition === partition && from.topic === topic);
  }

  private offsetsLost(topic: string): Error {
    return new Error(`The topic ${topic} no longer holds the offsets of the group ${this.group}.`);
  }

  private fail(error: Error): void {
    this.failure ??= error;
    this.wake();
  }
}
