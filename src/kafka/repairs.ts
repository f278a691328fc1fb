import { createRequire } from 'node:module';
import { decompress as unzstd } from 'fzstd';
import kafkajs, { type KafkaMessage } from 'kafkajs';
import { decompressFrameSync } from 'lz4-napi';
import { uncompressSync } from 'snappy';
import { prototypeToPatch } from '../patch-target.js';
import { backoff, pause } from '../concurrency/retry.js';

// kafkajs is no longer maintained, and its version is pinned. What it gets wrong or lacks is mended here, once.

const require = createRequire(import.meta.url);

interface RequestQueue {
  readonly pending: unknown[];
  readonly inflight: Map<number, { requestTimeout: number; timeoutRequest(): void }>;
  requestTimeoutIntervalId: NodeJS.Timeout;
  isConnected(): boolean;
  destroy(): void;
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
  scheduleRequestTimeoutCheck: (this: RequestQueue) => void;
}

const TIMEOUT_CHECK_MS = 2000;

/**
 * On every connection, kafkajs re-arms a 1 ms timer even when no request is waiting, and looks ten times a second for
 * requests that have run out their 30 s. Both keep an idle process busy. It also times requests by the wall clock, so
 * a jump forward fails those in flight, and the consumer has to join its group again. Here the checks are counted.
 */
function stopIdleTimers(): void {
  const queue = prototypeToPatch<RequestQueue>(require, {
    path: 'kafkajs/src/network/requestQueue',
    methods: { scheduleCheckPendingRequests: 0, scheduleRequestTimeoutCheck: 0, destroy: 0 },
    fields: ['pending', 'inflight', 'requestTimeoutIntervalId', 'isConnected'],
  });
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
    if (this.pending.length > 0) schedule.call(this);
  };
  queue.scheduleRequestTimeoutCheck = function (this: RequestQueue): void {
    this.destroy();
    const waited = new WeakMap<object, number>();
    this.requestTimeoutIntervalId = setInterval(() => {
      for (const request of this.inflight.values()) {
        const atLeastMs = waited.get(request) ?? 0;
        if (atLeastMs >= request.requestTimeout) request.timeoutRequest();
        else waited.set(request, atLeastMs + TIMEOUT_CHECK_MS);
      }
      if (!this.isConnected()) this.destroy();
    }, TIMEOUT_CHECK_MS);
  };
}

export type FetchedMessage = KafkaMessage & {
  /** kafkajs passes such a message over. */
  isControlRecord: boolean;
  readonly batchContext?: { readonly producerId: string; readonly inTransaction: boolean };
};

export interface FetchedPartition {
  readonly messages: FetchedMessage[];
  abortedTransactions: { producerId: string; firstOffset: string }[] | null;
}

export interface Fetching {
  fetch: (this: Fetching, request: object) => Promise<{ responses: { partitions: FetchedPartition[] }[] }>;
}

/** A producer's records are aborted from its transaction's first offset until its next marker. */
export function hideAborted(partition: FetchedPartition): void {
  const ahead = (partition.abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  partition.abortedTransactions = [];
  if (ahead.length === 0) return;
  const aborted = new Set<string>();
  for (const message of partition.messages) {
    while (ahead.length > 0 && Number(ahead.at(-1)!.firstOffset) <= Number(message.offset))
      aborted.add(ahead.pop()!.producerId);
    const { producerId = '', inTransaction = false } = message.batchContext ?? {};
    if (message.isControlRecord) aborted.delete(producerId);
    else if (inTransaction && aborted.has(producerId)) message.isControlRecord = true;
  }
}

/** kafkajs lets aborted records through when two such transactions overlap, or when a key is four zero bytes. */
function filterAbortedRecords(): void {
  const broker = prototypeToPatch<Fetching>(require, { path: 'kafkajs/src/broker', methods: { fetch: 1 } });
  const { fetch } = broker;
  broker.fetch = async function (this: Fetching, request: object): ReturnType<Fetching['fetch']> {
    const result = await fetch.call(this, request);
    for (const { partitions } of result.responses) partitions.forEach(hideAborted);
    return result;
  };
}

const TRANSACTION_WAIT_MS = 10_000;

type Call = (this: unknown, request: object) => Promise<unknown>;

/**
 * Kafka turns a transaction away while it finishes the one before. kafkajs answers that by repeating the whole send.
 */
function awaitEarlierTransactions(): void {
  const methods = { initProducerId: 1, addPartitionsToTxn: 1, addOffsetsToTxn: 1 };
  const broker = prototypeToPatch<Record<string, Call>>(require, { path: 'kafkajs/src/broker', methods });
  for (const name of Object.keys(methods)) {
    const call = broker[name]!;
    broker[name] = async function (request): Promise<unknown> {
      for (let attempt = 0, deadline = Date.now() + TRANSACTION_WAIT_MS; ; await pause(backoff(attempt++, 2, 100))) {
        try {
          return await call.call(this, request);
        } catch (error) {
          if ((error as { type?: string }).type !== 'CONCURRENT_TRANSACTIONS' || Date.now() > deadline) throw error;
        }
      }
    };
  }
}

interface OffsetManager {
  readonly autoCommit: boolean;
  readonly cluster: { fetchTopicsOffset(topics: object[]): Promise<{ partitions: { offset: string }[] }[]> };
  readonly topicConfigurations: Record<string, { fromBeginning: boolean }>;
  readonly resolvedOffsets: Record<string, Record<number, string>>;
  setDefaultOffset: (this: OffsetManager, place: { topic: string; partition: number }) => Promise<void>;
}

/**
 * When an offset is out of range, kafkajs overwrites the group's committed one even with automatic commits off. That
 * erases the only evidence of how much the group has missed.
 */
function keepCommittedOffsets(): void {
  const manager = prototypeToPatch<OffsetManager>(require, {
    path: 'kafkajs/src/consumer/offsetManager',
    methods: { setDefaultOffset: 1 },
    fields: ['autoCommit', 'cluster', 'topicConfigurations', 'resolvedOffsets'],
  });
  const { setDefaultOffset } = manager;
  manager.setDefaultOffset = async function (this: OffsetManager, { topic, partition }): Promise<void> {
    if (this.autoCommit) return setDefaultOffset.call(this, { topic, partition });
    const { fromBeginning } = this.topicConfigurations[topic]!;
    const [found] = await this.cluster.fetchTopicsOffset([{ topic, partitions: [{ partition }], fromBeginning }]);
    this.resolvedOffsets[topic]![partition] = found!.partitions[0]!.offset;
  };
}

interface Runner {
  readonly running: boolean;
  readonly fetchManager: { stop(): Promise<void> };
  fetch: (this: Runner, nodeId: string) => Promise<unknown[]>;
}

/**
 * When a broker goes, kafkajs stops its fetchers and starts new ones. If the consumer is stopped in between, the new
 * ones get an empty answer at once, over and over, and the process never returns to its event loop.
 */
function stopLateFetchers(): void {
  const runner = prototypeToPatch<Runner>(require, {
    path: 'kafkajs/src/consumer/runner',
    methods: { fetch: 1 },
    fields: ['running', 'fetchManager'],
  });
  const { fetch } = runner;
  runner.fetch = function (this: Runner, nodeId): Promise<unknown[]> {
    // Not awaited, since it waits for this very fetch.
    if (!this.running) void this.fetchManager.stop();
    return fetch.call(this, nodeId);
  };
}

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/**
 * Java's client wraps Snappy blocks, each after its length, in a header of its own. librdkafka sends one bare block.
 */
function unsnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return uncompressSync(bytes) as Buffer;
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; at += 4 + bytes.readUInt32BE(at)) {
    blocks.push(uncompressSync(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at))) as Buffer);
  }
  return Buffer.concat(blocks);
}

/** Only gzip is built in. A codec that the app has registered itself, and that can also compress, is left in place. */
function addCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  const readers = [
    [types.Snappy, unsnappy],
    [types.LZ4, decompressFrameSync],
    [types.ZSTD, (bytes: Buffer): Buffer => Buffer.from(unzstd(bytes))],
  ] as const;
  for (const [type, decompress] of readers) {
    try {
      codecs[type]();
    } catch {
      codecs[type] = () => ({ decompress });
    }
  }
}

stopIdleTimers();
filterAbortedRecords();
awaitEarlierTransactions();
keepCommittedOffsets();
stopLateFetchers();
addCodecs();
