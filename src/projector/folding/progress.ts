import type { Logger } from 'pino';
import type { Consumer } from '../../consumer/loop.js';
import type { Watermark } from '../../consistency/watermark.js';
import { encodeInstant } from '../../consistency/instant.js';
import type { BoardStore } from '../../rows/board-store.js';
import { boardIds, partitionField } from '../../rows/board.js';

const MAX_WATERMARKS = 256;

/** The watermarks for one topic that some partition may not have passed yet, oldest first. */
class RecentWatermarks {
  all: Watermark[] = [];

  add(watermark: Watermark): void {
    if (this.all.at(-1)?.series !== watermark.series) this.all = [];
    // Bound the memory of a consumer that is far behind by dropping every second watermark. Its `asOf` then moves in
    // larger steps, but stays true.
    if (this.all.length >= MAX_WATERMARKS) this.all = this.all.filter((_, index) => index % 2 === 0);
    this.all.push(watermark);
  }

  /** The encoded instant of the newest watermark that this position has passed, or ''. */
  passed(partition: number, finished: number): string {
    const newest = this.all.findLast(({ offsets }) => (offsets[partition] ?? 0) <= finished);
    return newest ? encodeInstant(newest) : '';
  }

  forgetBefore(instant: string): void {
    const first = this.all.findIndex((watermark) => encodeInstant(watermark) >= instant);
    if (first > 0) this.all.splice(0, first);
  }
}

/** Tells the board, for each partition that this process holds, the newest watermark that the generation has passed. */
export function reportProgress<Item>(
  options: {
    generation: string;
    topics: readonly string[];
    consumer: Consumer<Item>;
    board: BoardStore;
    logger: Logger;
  },
  signal: AbortSignal,
): void {
  const { generation, topics, consumer, board, logger } = options;
  const watermarks = new Map(topics.map((topic) => [topic, new RecentWatermarks()]));
  let reported: Record<string, string> = {};
  let writing = false;

  function report(): void {
    if (writing || signal.aborted) return;
    const passed: Record<string, string> = {};
    for (const [topic, history] of watermarks) {
      const { offsets = [0], series = 0 } = history.all.at(-1) ?? {};
      offsets.forEach((_, partition) => (passed[partitionField(topic, partition)] = ''));
      const instants = consumer.positions(topic, series).map(({ partition, finished }) => {
        return (passed[partitionField(topic, partition)] = history.passed(partition, finished));
      });
      // A recreated topic may have fewer partitions. Nobody holds those that are gone, so report them as passed.
      for (const partition of instants.length > 0 ? board.view.partitionsOf(generation, topic) : []) {
        if (partition >= offsets.length) passed[partitionField(topic, partition)] = history.passed(partition, 0);
      }
      history.forgetBefore(instants.sort()[0] ?? '');
    }
    if (Object.entries(passed).every(([field, instant]) => instant <= (reported[field] ?? ''))) return;
    writing = true;
    board.reportProgress(generation, passed).then(
      () => {
        [reported, writing] = [passed, false];
        report();
      },
      (error: unknown) => {
        writing = false;
        logger.debug({ err: error }, 'Could not report progress');
      },
    );
  }

  for (const [topic, history] of watermarks) {
    const hear = (): void => {
      const watermark = board.view.watermark(topic);
      // Its tick may be blank, as after a restore from another cluster. It then proves nothing.
      if (watermark?.tick) history.add(watermark);
      report();
    };
    board.view.listen(boardIds.watermark(topic), hear, signal);
    hear();
  }
  consumer.onAdvance(report);
}
