import mongoose, { type mongo } from 'mongoose';
import type { Brokers } from '../kafka/brokers.js';
import { Publisher } from '../kafka/publisher.js';
import type { Headers, IncomingRecord, OutgoingRecord } from '../kafka/record.js';
import { messageOf } from '../errors.js';
import type { RawEvent } from '../model/events.js';
import { toRecord, topicOf } from '../outbox/cloud-event.js';
import type { PutOff, StoredRecord } from './due-work.js';

export const DEAD_LETTERS = 'dead-letters';

const RETENTION_MS = 30 * 24 * 60 * 60 * 1000;
const MAX_CAUSE_LENGTH = 1000;
/** Well above what other topics accept, since a letter is larger than its record and is not compressed. */
const MAX_LETTER_BYTES = 16 * 1024 * 1024;
const MAX_VALUE_BYTES = 12 * 1024 * 1024;

export function causeOf(error: unknown): string {
  return messageOf(error).slice(0, MAX_CAUSE_LENGTH);
}

export function recordKey({ topic, partition, offset }: IncomingRecord): string {
  return `${topic}/${partition}/${offset}`;
}

/**
 * A compressed record can unpack to more than MongoDB or the dead-letter topic accepts, which would block its partition
 * for ever. So the letter for such a record leaves out the value.
 */
export function fitLetter([record, error]: readonly [IncomingRecord, unknown]): [IncomingRecord, unknown] {
  const size = record.value?.length ?? 0;
  if (size <= MAX_VALUE_BYTES) return [record, error];
  const cause = `${causeOf(error).slice(0, MAX_CAUSE_LENGTH / 2)} (Its ${size} bytes are too many to keep; read them from its topic.)`;
  // Drop the value rather than cut it short, since a redrive would mistake the part for the whole.
  return [{ ...record, value: null }, new Error(cause)];
}

export function putOffRecord(record: IncomingRecord, error: unknown): PutOff {
  const binary = (bytes: Buffer | string): mongo.Binary => new mongoose.mongo.Binary(Buffer.from(bytes));
  const headers = Object.entries(record.headers).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, binary(value ?? '')] as const),
  );
  const stored = {
    ...record,
    redriven: undefined,
    key: record.key && binary(record.key),
    value: record.value && binary(record.value),
    headers,
  };
  return { kind: 'record', key: recordKey(record), dueAt: null, cause: causeOf(error), record: stored };
}

export function restoreRecord({ key, value, headers, ...place }: StoredRecord): IncomingRecord {
  const bytes = (binary: mongo.Binary): Buffer => Buffer.from(binary.value());
  const restored = [...Map.groupBy(headers, ([name]) => name)].map(([name, entries]): [string, Headers[string]] => {
    const values = entries.map(([, binary]) => bytes(binary));
    return [name, values.length === 1 ? values[0] : values];
  });
  return {
    ...place,
    key: key && bytes(key),
    value: value && bytes(value),
    headers: Object.fromEntries(restored),
    redriven: true,
  };
}

/** The topic that keeps what a consumer could not handle: the record as it was, with the cause in added headers. */
export class DeadLetterTopic {
  private readonly publisher: Publisher;

  constructor(private readonly brokers: Brokers) {
    this.publisher = new Publisher(brokers);
  }

  sendRecords(consumer: string, failures: readonly (readonly [IncomingRecord, unknown])[]): Promise<void> {
    return this.send(
      failures.map(([record, error]) =>
        letter(record, consumer, record.topic, error, {
          'tidemark-partition': String(record.partition),
          'tidemark-offset': String(record.offset),
        }),
      ),
    );
  }

  sendEvents(consumer: string, failures: readonly { event: RawEvent; error: unknown }[]): Promise<void> {
    return this.send(
      failures.map(({ event, error }) => {
        const record = toRecord({ ...event, data: JSON.stringify(event.data ?? null) });
        return letter(record, consumer, topicOf(event.aggregate), error);
      }),
    );
  }

  close(): Promise<void> {
    return this.publisher.close();
  }

  private async send(letters: readonly OutgoingRecord[]): Promise<void> {
    if (letters.length === 0) return;
    await this.brokers.ensureTopic(DEAD_LETTERS, { retentionMs: RETENTION_MS, maxRecordBytes: MAX_LETTER_BYTES });
    await this.publisher.send(DEAD_LETTERS, letters);
  }
}

function letter(
  record: OutgoingRecord,
  consumer: string,
  topic: string,
  error: unknown,
  more?: Headers,
): OutgoingRecord {
  const added = { 'tidemark-consumer': consumer, 'tidemark-topic': topic, 'tidemark-cause': causeOf(error), ...more };
  // Kafka allows a header with no value, which kafkajs can read and cannot write.
  const kept = Object.entries(record.headers ?? {}).map(
    ([name, values]) => [name, [values].flat().map((value) => value ?? '')] as const,
  );
  return { key: record.key, value: record.value, headers: { ...Object.fromEntries(kept), ...added } };
}
