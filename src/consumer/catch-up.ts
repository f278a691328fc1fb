import type { Brokers } from '../kafka/brokers.js';
import { startOffsets, type TopicStart } from '../kafka/start-offsets.js';
import { pause } from '../model/retry.js';
import type { Database } from '../mongo/cluster.js';
import { Lease, type Held } from '../mongo/lease.js';
import type { Source } from './source.js';

const STANDBY_POLL_MS = 250;

/** How far a consumer has read one source's history. */
export interface Reading {
  readonly topic: string;
  /** The topic's series and its ends when the reading began. Once it is done, Kafka is needed only from there on. */
  readonly series: number;
  readonly floor: readonly number[];
  readonly cursor: unknown;
  readonly entries: number;
  readonly size: number;
  readonly done: boolean;
}

interface CatchUpState {
  readings: readonly Reading[];
}

export interface CatchUpOptions<Item> {
  readonly name: string;
  readonly database: Database;
  readonly brokers: Brokers;
  readonly sources: readonly Source<Item>[];
  /** The series of the topic's newest announcement. */
  readonly seriesOf: (topic: string) => number;
  /** Handles items that come from a source's history. */
  handleHistory(items: Item[], signal: AbortSignal): Promise<unknown>;
  /** A faster way through a whole page of history. If it returns false, each batch goes to `handleHistory`. */
  handleTogether?(batches: Iterable<Item[]>, signal: AbortSignal): Promise<boolean>;
}

export type Start = TopicStart & { readonly series: number };

export function catchUpLease(database: Database, consumer: string): Lease<CatchUpState> {
  return new Lease(database, `catch-up/${consumer}`);
}

/**
 * Makes sure that Kafka holds all that a consumer has yet to see. A consumer that is new, or whose records Kafka has
 * dropped, reads the source's history first. One process does that while the others wait, and it resumes after a kill.
 */
export class CatchUp<Item> {
  private readonly lease: Lease<CatchUpState>;

  constructor(private readonly options: CatchUpOptions<Item>) {
    this.lease = catchUpLease(options.database, options.name);
  }

  async run(signal: AbortSignal): Promise<Start[]> {
    for (;;) {
      signal.throwIfAborted();
      const { readings = [] } = await this.lease.read();
      const starts = await Promise.all(this.options.sources.map((source) => this.startOf(source, readings)));
      if (starts.every((start) => start !== undefined)) return starts;
      if (!(await this.lease.hold(signal, (held) => this.readAll(held)))) await pause(STANDBY_POLL_MS, signal);
    }
  }

  private async startOf({ topic, history }: Source<Item>, readings: readonly Reading[]): Promise<Start | undefined> {
    const { brokers, name, seriesOf } = this.options;
    if (!history) return { topic, floor: undefined, series: seriesOf(topic) };
    const reading = readings.find((candidate) => candidate.topic === topic);
    if (!reading?.done || reading.series < seriesOf(topic)) return undefined;
    return (await startOffsets(brokers, name, reading)) && reading;
  }

  private async readAll(held: Held<CatchUpState>): Promise<void> {
    let readings = held.state.readings ?? [];
    const save = async (reading: Reading): Promise<void> => {
      readings = [...readings.filter(({ topic }) => topic !== reading.topic), reading];
      await held.save({ readings });
    };
    for (const source of this.options.sources) {
      if (await this.startOf(source, readings)) continue;
      let reading = readings.find(({ topic, done }) => topic === source.topic && !done) ?? (await this.begin(source));
      await save(reading);
      for await (const { batches, cursor, entries } of source.history!.read(reading.cursor ?? undefined)) {
        held.signal.throwIfAborted();
        if (!(await this.options.handleTogether?.(batches(), held.signal))) {
          for (const items of batches()) await this.options.handleHistory(items, held.signal);
        }
        await save((reading = { ...reading, cursor, entries: reading.entries + entries }));
      }
      await save({ ...reading, done: true });
    }
  }

  /** The ends are taken before the history is read, so whatever lies below them is in it. */
  private async begin({ topic, history }: Source<Item>): Promise<Reading> {
    const series = this.options.seriesOf(topic);
    const floor = (await this.options.brokers.watermarks(topic)).map(({ high }) => high);
    return { topic, series, floor, cursor: null, entries: 0, size: await history!.size(), done: false };
  }
}
