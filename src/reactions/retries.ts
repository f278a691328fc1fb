import type { Logger } from 'pino';
import { causeOf, type DeadLetterTopic } from '../consumer/dead-letters.js';
import type { DueWorkStore, PutOffStream, StreamWork } from '../consumer/due-work.js';
import type { Source } from '../consumer/source.js';
import type { Publisher } from '../kafka/publisher.js';
import type { RawEvent } from '../model/events.js';
import type { Reaction } from '../model/reaction.js';
import { NewerEventError } from '../domain/read-event.js';
import { batched } from '../mongo/batcher.js';
import { verdict } from './verdict.js';

const RETRY_TOPIC = { partitions: 1, retentionMs: 24 * 60 * 60 * 1000 };

/** Asks for a look at the due work at this time. */
export interface Wake {
  readonly wakeAt: number;
}

interface Failure {
  readonly event: RawEvent;
  readonly error: unknown;
  readonly work: PutOffStream;
}

/**
 * Schedules retries for streams whose handler failed. The failed event is noted in the due work, which keeps the
 * stream's later events from overtaking it. The record in the retry topic only wakes the consumer on time, so losing it
 * merely delays the retry.
 */
export class Retries {
  readonly source: Source<Wake>;

  private readonly store = batched(async (failures: Failure[]): Promise<void[]> => {
    const parked = failures.filter(({ work }) => work.dueAt === null);
    const retried = failures.filter(({ work }) => work.dueAt !== null);
    await this.deadLetters.sendEvents(this.due.consumer, parked);
    await this.due.put(failures.map(({ work }) => work));
    const wakes = retried.map(({ work: { key, version, dueAt, cause } }) => ({
      key,
      value: JSON.stringify({ stream: key, version, dueAt, cause }),
    }));
    await this.publisher.send(this.source.topic, wakes);
    this.log('error', parked, 'Parked streams');
    this.log('warn', retried, 'Streams will be retried');
    return [];
  });

  constructor(
    private readonly reaction: Reaction,
    private readonly due: DueWorkStore,
    private readonly publisher: Publisher,
    private readonly deadLetters: DeadLetterTopic,
    private readonly logger: Logger,
  ) {
    this.source = {
      topic: `${reaction.name}-retries`,
      topicOptions: RETRY_TOPIC,
      decode: ({ value }) => ({ wakeAt: Date.parse((JSON.parse(String(value)) as { dueAt: string }).dueAt) }),
    };
  }

  /** `before` is the work that this attempt came from, if it was a retry. */
  putOff(
    stream: string,
    through: number,
    event: RawEvent,
    error: unknown,
    before: StreamWork | undefined,
  ): Promise<void> {
    const { attempts = 0, failures = 0 } = before?.version === event.version ? before : {};
    const next = verdict(error, { attempts, failures }, this.reaction.attempts);
    const dueAt = next.retryInMs === undefined ? null : this.due.clock.now(next.retryInMs);
    const { version } = event;
    const work = {
      key: stream,
      dueAt,
      cause: causeOf(error),
      version,
      through,
      failures: next.failures,
    };
    // A parked stream that was redriven stays a dead letter until it gets through.
    const wasListed = before?.kind === 'stream' && before.version === version;
    // One that waits for newer code is listed too, since that code may never come.
    const isListed = dueAt === null || wasListed || error instanceof NewerEventError;
    return this.store({ event, error, work: { ...work, kind: isListed ? 'stream' : 'retry' } });
  }

  private log(level: 'warn' | 'error', failures: readonly Failure[], message: string): void {
    const [first] = failures;
    if (!first) return;
    const { id, correlationId } = first.event;
    this.logger[level]({ count: failures.length, event: id, correlationId, err: first.error }, message);
  }
}
