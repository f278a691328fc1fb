import type { Brokers } from '../kafka/brokers.js';
import { startOffsets, type TopicStart } from '../kafka/start-offsets.js';
import { pause } from '../concurrency/retry.js';
import type { Database } from '../mongo/cluster.js';
import { Lease, type Held } from '../mongo/lease.js';
import type { History, HistoryPage, Source, Stretch } from './source.js';

const STANDBY_POLL_MS = 250;
const BATCH_ENTRIES = 500;
/** After `handleTogether` has given up, this many entries go batch by batch before it is tried again. */
const PLAIN_ENTRIES = 50_000;

/** How far a consumer has read one source's history. */
export interface Reading {
  readonly topic: string;
  /** The topic's series, and in `floor` its end offsets, when the reading began. Kafka is needed only from there on. */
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
  /** The series of the topic's newest watermark. */
  readonly seriesOf: (topic: string) => number;
  /** Handles items that come from a source's history. */
  handleHistory(items: Item[], signal: AbortSignal): Promise<unknown>;
  /**
   * A faster way through all the pages. It calls `stored` as it goes; if it returns false, `handleHistory` gets the
   * rest.
   */
  handleTogether?(
    pages: AsyncIterable<HistoryPage<Item>>,
    stored: (stretch: Stretch) => Promise<void>,
    signal: AbortSignal,
  ): Promise<boolean>;
}

export type Start = TopicStart & { readonly series: number };

export function catchUpLease(database: Database, consumer: string): Lease<CatchUpState> {
  return new Lease(database, `catch-up/${consumer}`);
}

async function* pagesOf<Item>(
  history: History<Item>,
  cursor: unknown,
  signal: AbortSignal,
): AsyncGenerator<HistoryPage<Item>> {
  for await (const page of history.read(cursor ?? undefined)) {
    signal.throwIfAborted();
    yield page;
  }
}

/**
 * Kafka may not hold all that a consumer has yet to see: the consumer may be new, or its records may have expired. It
 * then reads the source's history first. One process does that under a lease while the others wait, and saves its
 * cursor so that it can resume after a crash.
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
      const { signal } = held;
      const rest = (): AsyncIterable<HistoryPage<Item>> => pagesOf(source.history!, reading.cursor, signal);
      const stored = ({ cursor, entries }: Stretch): Promise<void> =>
        save((reading = { ...reading, cursor, entries: reading.entries + entries }));
      for (let isRead = false; !isRead;) {
        isRead =
          (await this.options.handleTogether?.(rest(), stored, signal)) ||
          (await this.handleSome(rest(), stored, signal));
      }
      await save({ ...reading, done: true });
    }
  }

  /** Returns whether it came to the end. */
  private async handleSome(
    pages: AsyncIterable<HistoryPage<Item>>,
    stored: (stretch: Stretch) => Promise<void>,
    signal: AbortSignal,
  ): Promise<boolean> {
    let left = PLAIN_ENTRIES;
    for await (const page of pages) {
      for (const items of page.batches(BATCH_ENTRIES)) await this.options.handleHistory(items, signal);
      await stored(page);
      if ((left -= page.entries) <= 0) return false;
    }
    return true;
  }

  /** Takes the end offsets before the history is read, so that every record below them is in the history. */
  private async begin({ topic, history }: Source<Item>): Promise<Reading> {
    const series = this.options.seriesOf(topic);
    const floor = (await this.options.brokers.offsetRanges(topic)).map(({ high }) => high);
    return { topic, series, floor, cursor: null, entries: 0, size: await history!.size(), done: false };
  }
}
