import type { mongo } from 'mongoose';
import type { RawEvent } from '../model/events.js';
import { streamName } from '../model/names.js';
import { fromRecord, topicOf } from '../outbox/cloud-event.js';
import { readHistory } from '../outbox/history.js';
import { eventsOf } from '../outbox/log-document.js';
import type { Log } from '../outbox/log.js';
import type { Source } from './source.js';

/** An aggregate's topic, with its log as the history. */
export function eventSource(aggregate: string, log: Log): Source<RawEvent> {
  const prefix = streamName(aggregate, '');
  return {
    topic: topicOf(aggregate),
    decode: (record) => fromRecord(aggregate, record),
    history: {
      size: async () => (await log.open()).documents.estimatedDocumentCount(),
      async *read(from) {
        for await (const page of readHistory(log, from as mongo.ObjectId | undefined)) {
          function* batches(entries: number): Generator<RawEvent[]> {
            for (const documents of page.batches(entries)) {
              yield documents.filter(({ stream }) => stream.startsWith(prefix)).flatMap(eventsOf);
            }
          }
          yield { batches, cursor: page.cursor, entries: page.size };
        }
      },
    },
  };
}
