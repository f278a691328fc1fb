import { DueWorkStore, type StreamWork, type TimerWork } from '../consumer/due-work.js';
import { eventSource } from '../consumer/event-source.js';
import { Consumer } from '../consumer/loop.js';
import { beyondTheLog, runsOf } from '../consumer/runs.js';
import type { Source } from '../consumer/source.js';
import { originOf, topicEvent } from '../consumer/topic-event.js';
import { wakeMisfits } from '../consumer/wake-misfits.js';
import { Publisher } from '../kafka/publisher.js';
import type { IncomingRecord } from '../kafka/record.js';
import { allEnded } from '../concurrency/all-ended.js';
import type { RawEvent } from '../model/events.js';
import type { Reaction } from '../model/reaction.js';
import { readEvent } from '../domain/read-event.js';
import { keepRunning, pause } from '../concurrency/retry.js';
import { isTopic } from '../model/topic.js';
import { consumerName } from '../model/topology.js';
import { replayFrom } from '../outbox/replay.js';
import type { ReactorContext } from './context.js';
import { StreamFollower } from './follow-stream.js';
import { hasEffects, Checkpoints } from './checkpoints.js';
import { sendOutgoing } from './outgoing.js';
import { Retries, type Wake } from './retries.js';
import { runHandler } from './run-handler.js';
import { startingPoint, type StartingPoint } from './starting-point.js';
import { fireTimer, fireTimers } from './timers.js';
import { Turns } from './turns.js';
import { verdict } from './verdict.js';

/** A slow stream holds back no other until this many records have come after it. */
const MAX_RECORDS_UNDER_WAY = 10_000;
const LONGEST_WAKE_MS = 60_000;

interface Outside {
  readonly record: IncomingRecord;
  readonly event: RawEvent;
}

type Item = RawEvent | Outside | Wake;

/** Runs one reaction. Streams are handled side by side, and each stream's events in order. */
export class Reactor {
  readonly consumer: Consumer<Item>;
  private readonly due: DueWorkStore;
  private readonly checkpoints: Checkpoints;
  private readonly publisher: Publisher;
  private readonly streams: StreamFollower;
  private readonly turns = new Turns();
  private start!: StartingPoint;

  constructor(
    private readonly reaction: Reaction,
    private readonly context: ReactorContext,
  ) {
    const { database, brokers, deadLetters, logOf, logger, ports } = context;
    const name = consumerName({ kind: 'reactor', name: reaction.name });
    this.due = new DueWorkStore(database, name);
    this.checkpoints = new Checkpoints(database, this.due);
    this.publisher = new Publisher(brokers);
    const retries = new Retries(reaction, this.due, this.publisher, deadLetters, logger);
    this.streams = new StreamFollower({
      checkpoints: this.checkpoints,
      due: this.due,
      retries,
      replay: replayFrom(logOf),
      react: (raw) => {
        if (this.start.isBefore(raw)) return undefined;
        const source = reaction.sources.find((candidate) => candidate.name === raw.aggregate)!;
        return runHandler(reaction, readEvent(source, raw), ports);
      },
    });

    const sources = reaction.sources.map((source): Source<Item> => {
      if (!isTopic(source)) return eventSource(source.name, logOf(source.name));
      // A record from before the starting point is not even read, so it cannot become a dead letter.
      return {
        topic: source.name,
        decode: (record) =>
          this.start.isRecordBefore(record) ? { wakeAt: NaN } : { record, event: topicEvent(source, record) },
      };
    });
    this.consumer = new Consumer<Item>({
      ...context,
      name,
      sources: [...sources, retries.source],
      overlap: MAX_RECORDS_UNDER_WAY,
      prepare: async () => {
        this.start = await startingPoint(database, brokers, reaction);
        await wakeMisfits(this.due);
      },
      handle: (items, signal) => this.handle(items, signal),
      handleHistory: (items, signal) =>
        this.handle(
          items.filter((item) => !this.start.isBefore(item as RawEvent)),
          signal,
        ),
      resume: (work) => this.resume(work),
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { publishes: topics } = this.reaction;
    const outgoing = { ...this.context, consumer: this.due.consumer, topics };
    await Promise.all([
      this.consumer.run(signal),
      topics.length > 0 && keepRunning(this.context.logger, signal, () => sendOutgoing(outgoing, signal)),
    ]);
    await this.publisher.close();
  }

  private async handle(items: readonly Item[], signal: AbortSignal): Promise<Map<Item, unknown>> {
    const failures = new Map<Item, unknown>();
    const runs = runsOf(items.filter((item) => 'streamId' in item));
    const work = runs.map((run) => this.turns.take(run.stream, () => this.streams.follow(run)));
    for (const item of items) {
      if ('wakeAt' in item) this.wakeAt(item.wakeAt);
      else if ('record' in item)
        work.push(
          this.turns.take(`${item.event.aggregate}/${item.event.streamId}`, () =>
            this.handleRecord(item, failures, signal),
          ),
        );
    }
    await allEnded(work);
    return new Map([...failures, ...beyondTheLog(runs)]);
  }

  /**
   * An outside topic has no log to read a record from again. So the record is retried in memory, while its offset stays
   * uncommitted and later records with its key wait. Commands and calls are deduplicated by their ids, so a checkpoint
   * is written only if there are timers or records to store.
   */
  private async handleRecord(item: Outside, failures: Map<Item, unknown>, signal: AbortSignal): Promise<void> {
    const { event, record } = item;
    for (let tries = { attempts: 0, failures: 0 }; ;) {
      // On shutdown, an earlier record with this key may have been abandoned, and this one must not overtake it.
      signal.throwIfAborted();
      const outcome = await runHandler(this.reaction, event, this.context.ports).catch((error: unknown) => ({ error }));
      if (!('error' in outcome)) {
        const deferred = [{ ...outcome, origin: originOf(record) }];
        if (hasEffects(outcome)) await this.checkpoints.advance({ stream: event.id, version: event.version, deferred });
        return;
      }
      const { retryInMs, ...next } = verdict(outcome.error, tries, this.reaction.attempts);
      if (retryInMs === undefined) return void failures.set(item, outcome.error);
      if (tries.attempts === 0)
        this.context.logger.warn({ err: outcome.error, record: event.id }, 'A record will be retried');
      tries = next;
      await pause(retryInMs, signal);
    }
  }

  private async resume(work: readonly (StreamWork | TimerWork)[]): Promise<void> {
    const { reaction, due } = this;
    const { aggregates, ports, logger } = this.context;
    const timers = work.filter((piece) => piece.kind === 'timer');
    await allEnded([
      fireTimers({ reaction, due, logger }, timers, (timer) => fireTimer(reaction, aggregates, ports, timer)),
      ...work
        .filter((piece) => piece.kind !== 'timer')
        .map((stream) => this.turns.take(stream.key, () => this.streams.resume(stream))),
    ]);
  }

  private wakeAt(time: number): void {
    const wait = time - this.due.clock.earliest();
    if (wait < LONGEST_WAKE_MS) setTimeout(() => this.consumer.lookForDueWork(), Math.max(0, wait) + 1).unref();
  }
}
