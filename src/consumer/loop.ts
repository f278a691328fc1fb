import type { Logger } from 'pino';
import { Member, type Position } from '../kafka/member.js';
import type { IncomingRecord } from '../kafka/record.js';
import { keepRunning, pause, runTogether, withScope } from '../concurrency/retry.js';
import { Wakeup } from '../concurrency/wakeup.js';
import { CatchUp, type CatchUpOptions, type Start } from './catch-up.js';
import { fitLetter, putOffRecord, recordKey, restoreRecord, type DeadLetterTopic } from './dead-letters.js';
import { DueWorkStore, type DueWork, type StreamWork, type TimerWork } from './due-work.js';
import { UnderWay } from './under-way.js';

const COMMIT_MS = 500;
const DUE_POLL_MS = 1000;
const CHECK_OFFSETS_MS = 10_000;

export interface ConsumerOptions<Item> extends CatchUpOptions<Item> {
  readonly deadLetters: DeadLetterTopic;
  readonly logger: Logger;
  /** How many records may be under way at once. If omitted, a batch is finished before the next begins. */
  readonly overlap?: number;
  /** Runs once the topics exist, each time that the consumer starts or starts again. */
  prepare?(): Promise<void>;
  /** Runs each time too, once the history has been read and before the consumer reports any position. */
  afterHistory?(): Promise<void>;
  /**
   * Handles a batch, which may hold repeats. Returns the items that are to become dead letters, with their causes. A
   * throw is treated as an outage: nothing is committed, and the batch is delivered again.
   */
  handle(items: Item[], signal: AbortSignal): Promise<ReadonlyMap<Item, unknown>>;
  /** Takes up work that the handler had put off. It clears each piece or puts it off again. */
  resume(work: (StreamWork | TimerWork)[], signal: AbortSignal): Promise<unknown>;
}

/**
 * The consumer loop that projections, reactions, processors and responders share. `name` is also the consumer group's
 * name, and `database` stores the due work.
 */
export class Consumer<Item> {
  private readonly due: DueWorkStore;
  private session: { member: Member; starts: readonly Start[] } | undefined;
  private readonly wakeup = new Wakeup();
  private dueAt = 0;
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly options: ConsumerOptions<Item>) {
    this.due = new DueWorkStore(options.database, options.name);
  }

  /** Runs until the signal aborts, through any outage. A batch that has begun is finished and committed first. */
  run(signal: AbortSignal): Promise<void> {
    return keepRunning(this.options.logger, signal, () => this.runSession(signal));
  }

  /** This process's positions in its partitions of a topic. Empty if it is consuming another series of the topic. */
  positions(topic: string, series: number): readonly Position[] {
    const { session } = this;
    if (!session || session.starts.find((start) => start.topic === topic)?.series !== series) return [];
    return session.member.positions().filter((position) => position.topic === topic);
  }

  onAdvance(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Looks for due work now, rather than at the next poll. */
  lookForDueWork(): void {
    this.dueAt = 0;
    this.wakeup.wake();
  }

  private async runSession(signal: AbortSignal): Promise<void> {
    const { brokers, name, sources } = this.options;
    await Promise.all(sources.map(({ topic, topicOptions }) => brokers.ensureTopic(topic, topicOptions)));
    await this.options.prepare?.();
    const starts = await new CatchUp(this.options).run(signal);
    await this.options.afterHistory?.();
    const member = new Member(brokers, name, starts, this.wakeup.wake);
    try {
      await member.join();
      this.session = { member, starts };
      await runTogether(signal, [
        (scope) => withScope(scope, (inner, abort) => this.consume(member, inner, abort)),
        (scope) => this.tend(member, starts, scope),
      ]);
    } finally {
      this.session = undefined;
      await member.leave();
    }
  }

  private async consume(member: Member, signal: AbortSignal, abort: () => void): Promise<void> {
    const underWay = new UnderWay(this.options.overlap ?? 1, this.wakeup.wake);
    try {
      for (
        ;
        !signal.aborted;
        await this.wakeup.sleep(underWay.hasRoom() ? this.dueAt - performance.now() : Infinity, signal)
      ) {
        if (underWay.hasRoom() && performance.now() >= this.dueAt) {
          this.dueAt = performance.now() + DUE_POLL_MS;
          const due = await this.due.claim();
          if (due.length > 0) underWay.add(due.length, this.handleDue(due, signal), () => this.lookForDueWork());
        }
        if (underWay.hasRoom()) {
          const { records, finish, isEmpty } = member.take();
          if (!isEmpty) underWay.add(records.length + 1, this.handleRecords(records, signal), finish);
        }
        for (const listener of this.listeners) listener();
      }
    } finally {
      abort();
      await underWay.settled();
    }
  }

  private async tend(member: Member, starts: readonly Start[], signal: AbortSignal): Promise<void> {
    let checked = performance.now();
    for (await pause(COMMIT_MS, signal); !signal.aborted; await pause(COMMIT_MS, signal)) {
      // Commits fail during a rebalance, which only causes repeats. A member that has lost its group reports that
      // itself.
      await member.commit().catch((error: unknown) => this.options.logger.debug({ err: error }, 'Could not commit'));
      const restarted = starts.find(({ topic, series }) => series < this.options.seriesOf(topic));
      if (restarted) throw new Error(`The offsets of the topic ${restarted.topic} have started again.`);
      if (performance.now() - checked < CHECK_OFFSETS_MS) continue;
      await member.checkOffsets();
      checked = performance.now();
    }
  }

  /** Returns the keys of the records that became dead letters. */
  private async handleRecords(records: readonly IncomingRecord[], signal: AbortSignal): Promise<Set<string>> {
    const { sources, deadLetters, name, logger } = this.options;
    const decoded = new Map<Item, IncomingRecord>();
    const failures: [IncomingRecord, unknown][] = [];
    for (const record of records) {
      try {
        decoded.set(sources.find(({ topic }) => topic === record.topic)!.decode(record), record);
      } catch (error) {
        failures.push(fitLetter([record, error]));
      }
    }
    for (const [item, error] of await this.options.handle([...decoded.keys()], signal))
      failures.push(fitLetter([decoded.get(item)!, error]));
    if (failures.length === 0) return new Set();

    const keys = failures.map(([record]) => recordKey(record));
    const known = await this.due.find('record', keys);
    await deadLetters.sendRecords(
      name,
      failures.filter(([record]) => !known.has(recordKey(record))),
    );
    await this.due.put(failures.map(([record, error]) => putOffRecord(record, error)));
    logger.error({ count: keys.length, first: keys[0] }, 'Records became dead letters');
    return new Set(keys);
  }

  private async handleDue(due: readonly DueWork[], signal: AbortSignal): Promise<void> {
    const redriven = due.filter((work) => work.kind === 'record');
    if (redriven.length > 0) {
      const failed = await this.handleRecords(
        redriven.map(({ record }) => restoreRecord(record)),
        signal,
      );
      await this.due.clear(redriven.filter(({ key }) => !failed.has(key)));
    }
    const others = due.filter((work) => work.kind !== 'record');
    if (others.length > 0) await this.options.resume(others, signal);
  }
}
