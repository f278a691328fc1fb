import { headerOf, type IncomingRecord } from '../kafka/record.js';
import type { RawEvent } from '../model/events.js';
import { ORIGIN_HEADER, parseOrigin, type Origin } from '../consistency/origin.js';
import { decodeValue, type Topic } from '../model/topic.js';

export function originOf(record: IncomingRecord): Origin | undefined {
  return parseOrigin(headerOf(record, ORIGIN_HEADER));
}

/** A record of an outside topic as a handler sees it. Its data has been through the topic's schema. */
export function topicEvent(topic: Topic, record: IncomingRecord): RawEvent {
  const { partition, offset, timestamp, key } = record;
  // The id includes the timestamp, since a topic that is deleted and created again reuses its offsets.
  const id = `${topic.name}/${partition}/${offset}@${timestamp}`;
  return {
    id,
    aggregate: topic.name,
    streamId: key?.toString() ?? `${partition}/${offset}`,
    version: offset + 1,
    epoch: 1,
    time: new Date(timestamp).toISOString(),
    actor: null,
    correlationId: headerOf(record, CORRELATION_HEADER)?.toString('utf8', 0, 256) ?? id,
    causationId: id,
    type: topic.name,
    dataversion: 1,
    data: decodeValue(topic, record.value),
  };
}

export const CORRELATION_HEADER = 'tidemark-correlation';
