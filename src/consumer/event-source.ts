import type { RawEvent } from '../model/events.js';
import { fromRecord, topicOf } from '../outbox/cloud-event.js';
import { eventsOf } from '../outbox/log-document.js';
import type { Log } from '../outbox/log.js';
import { scan, type ScanCursor } from '../outbox/replay.js';
import type { Source } from './source.js';

/** An aggregate's topic, with its log as the history. */
export function eventSource(aggregate: string, log: Log): Source<RawEvent> {
  return {
    topic: topicOf(aggregate),
    decode: (record) => fromRecord(aggregate, record),
    history: {
      size: async () => (await log.open()).documents.estimatedDocumentCount(),
      async *read(from) {
        for await (const page of scan(log, aggregate, from as ScanCursor | undefined)) {
          function* batches(entries: number): Generator<RawEvent[]> {
            for (const documents of page.batches(entries)) yield documents.flatMap(eventsOf);
          }
          yield { batches, cursor: page.cursor, entries: page.size };
        }
      },
    },
  };
}
