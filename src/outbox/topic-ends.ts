import type { Brokers } from '../kafka/brokers.js';
import type { Written } from '../kafka/publisher.js';
import type { Watermark } from '../consistency/watermark.js';
import type { Instant } from '../consistency/instant.js';

export type SavedEnds = readonly Omit<Watermark, keyof Instant>[];

/**
 * Tracks the end offsets of a publisher's topics. If they go backwards, Kafka has lost records and a new series begins.
 */
export class TopicEnds {
  private readonly ends: Map<string, SavedEnds[number]>;
  private readonly opened = new Set<string>();

  constructor(
    private readonly brokers: Brokers,
    private readonly topics: readonly string[],
    saved: SavedEnds = [],
  ) {
    this.ends = new Map(saved.map((end) => [end.topic, end]));
  }

  async open(): Promise<void> {
    for (const topic of this.topics) await this.include(topic);
  }

  async include(topic: string): Promise<void> {
    if (this.opened.has(topic)) return;
    await this.brokers.ensureTopic(topic);
    const { offsets: known = [], series = 0 } = this.ends.get(topic) ?? {};
    const offsets = await this.highs(topic);
    this.ends.set(topic, { topic, offsets, series: isBehind(offsets, known) ? series + 1 : series });
    this.opened.add(topic);
  }

  advance(topic: string, written: readonly Written[]): void {
    const { offsets: known, series } = this.ends.get(topic)!;
    const offsets = [...known];
    for (const { partition, first, next } of written) {
      if (first < (offsets[partition] ?? 0)) throw this.restarted(topic);
      while (offsets.length < partition) offsets.push(0);
      offsets[partition] = next;
    }
    this.ends.set(topic, { topic, offsets, series });
  }

  /** Throws if a topic was replaced while nothing was sent to it. */
  async check(): Promise<void> {
    for (const { topic, offsets } of this.saved()) {
      if (this.opened.has(topic) && isBehind(await this.highs(topic), offsets)) throw this.restarted(topic);
    }
  }

  saved(): SavedEnds {
    return [...this.ends.values()];
  }

  private async highs(topic: string): Promise<number[]> {
    return (await this.brokers.offsetRanges(topic)).map(({ high }) => high);
  }

  private restarted(topic: string): Error {
    this.ends.set(topic, { topic, offsets: [], series: this.ends.get(topic)!.series + 1 });
    return new Error(`The offsets of the topic ${topic} have gone backwards.`);
  }
}

function isBehind(offsets: readonly number[], known: readonly number[]): boolean {
  return known.some((offset, partition) => (offsets[partition] ?? 0) < offset);
}
