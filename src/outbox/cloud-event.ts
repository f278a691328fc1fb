import { z } from 'zod';
import type { IncomingRecord, OutgoingRecord } from '../kafka/record.js';
import { compiled } from '../data/compiled.js';
import { firstIssue, messageOf } from '../errors.js';
import type { RawEvent } from '../model/events.js';
import { identifier } from '../model/names.js';
import type { LoggedEvent } from './log-document.js';

const HEADERS = { 'content-type': Buffer.from('application/cloudevents+json') };

export function topicOf(aggregate: string): string {
  return `${aggregate}-events`;
}

/** One event as structured CloudEvents 1.0 JSON, keyed by the aggregate's id. */
export function toRecord(event: LoggedEvent): OutgoingRecord {
  const envelope = JSON.stringify({
    specversion: '1.0',
    id: event.id,
    source: `/${event.aggregate}`,
    type: event.type,
    subject: event.streamId,
    time: event.time,
    streamversion: event.version,
    dataversion: event.dataversion,
    epoch: event.epoch,
    logicaltime: event.storedAt,
    correlationid: event.correlationId,
    causationid: event.causationId,
    authid: event.actor ?? undefined,
    traceparent: event.traceparent,
  });
  return { key: event.streamId, value: `${envelope.slice(0, -1)},"data":${event.data}}`, headers: HEADERS };
}

const cloudEvent = z.object({
  specversion: z.literal('1.0'),
  id: z.string(),
  type: z.string(),
  subject: identifier(),
  time: z.string(),
  streamversion: z.int().positive(),
  dataversion: z.int().positive(),
  epoch: z.int().positive(),
  logicaltime: z.string().optional(),
  correlationid: z.string(),
  causationid: z.string(),
  authid: z.string().optional(),
  traceparent: z.string().optional(),
  data: z.unknown(),
});

function parseJson(value: Buffer | null): unknown {
  if (!value?.length) throw new Error('The record is empty.');
  try {
    return JSON.parse(value.toString());
  } catch (error) {
    throw new Error(`The record is not JSON: ${messageOf(error)}`, { cause: error });
  }
}

/** Throws, naming the cause, for a record that is not an event. */
export function fromRecord(aggregate: string, record: IncomingRecord): RawEvent & Pick<LoggedEvent, 'storedAt'> {
  const result = compiled(cloudEvent).safeParse(parseJson(record.value));
  if (!result.success) {
    const { field, problem } = firstIssue(result.error);
    throw new Error(`The record is not an event: ${field && `${field}: `}${problem}`);
  }
  const event = result.data;
  return {
    id: event.id,
    aggregate,
    streamId: event.subject,
    version: event.streamversion,
    epoch: event.epoch,
    time: event.time,
    actor: event.authid ?? null,
    correlationId: event.correlationid,
    causationId: event.causationid,
    traceparent: event.traceparent,
    storedAt: event.logicaltime,
    type: event.type,
    dataversion: event.dataversion,
    data: event.data,
  };
}
