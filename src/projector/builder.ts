import type { Logger } from 'pino';
import type { DeadLetterTopic } from '../consumer/dead-letters.js';
import { Consumer, type ConsumerOptions } from '../consumer/loop.js';
import type { Source } from '../consumer/source.js';
import type { Brokers } from '../kafka/brokers.js';
import type { AnyReadModel } from '../model/read-model.js';
import { keepRunning } from '../concurrency/retry.js';
import type { BoardStore } from '../rows/board-store.js';
import type { Progress } from '../rows/board.js';
import { isSameGeneration, withCurrentKeys, type Generation } from '../rows/generation.js';
import { RowStore } from '../rows/row-store.js';
import { fence } from './folding/fence.js';
import type { Slice } from './reconciling/findings.js';
import { consumerOf, Parking } from './folding/parking.js';
import { reportProgress } from './folding/progress.js';

/** What the projector needs from the rest of the process. */
export interface ProjectorContext {
  readonly board: BoardStore;
  readonly brokers: Brokers;
  readonly deadLetters: DeadLetterTopic;
  readonly logger: Logger;
}

/** The generation that a builder writes to. */
export interface Target {
  readonly store: RowStore;
  readonly parking: Parking;
  readonly logger: Logger;
  progress(): Progress;
  /** True while `asOf` is sure to move on, however old it is. If omitted, that is judged by its age. */
  keepsUp?(): boolean;
  /** Await this between reading events and writing rows. It blocks while a rebuild has frozen the generation. */
  writable(signal: AbortSignal): Promise<void>;
}

/** How one projection's rows are made. Generations, freshness and rebuilds are the same for every builder. */
export interface Builder<Item = unknown> {
  readonly model: AnyReadModel;
  readonly sources: readonly Source<Item>[];
  /** The aggregates whose logs feed it directly. */
  readonly aggregates: readonly string[];
  /** Throws, naming the cause, if a new generation would lack history that the live one has. */
  checkRebuild?(): Promise<void>;
  /** The epoch of a generation that is begun now. */
  epoch(): Promise<number>;
  writeTo(target: Target): Pick<ConsumerOptions<Item>, 'handle' | 'handleHistory' | 'handleTogether' | 'resume'>;
  /** Compares the generation with its source, a slice at a time, from a cursor that an earlier slice gave. */
  reconcile(target: Target, cursor: unknown, signal: AbortSignal): AsyncIterable<Slice>;
}

export function targetOf(
  { board, deadLetters, ...context }: ProjectorContext,
  model: AnyReadModel,
  generation: Generation,
): Target {
  const store = new RowStore(
    board.database,
    model,
    withCurrentKeys(generation, () => board.view.control(model.name)),
  );
  const logger = context.logger.child({ generation: store.name });
  const progress = (): Progress => board.view.progress(store.name);
  return {
    store,
    logger,
    progress,
    parking: new Parking(store.name, board, deadLetters, logger),
    writable: fence(board, store),
  };
}

/** Keeps one generation up to date until the signal aborts. */
export async function runGeneration<Item>(
  context: ProjectorContext,
  builder: Builder<Item>,
  generation: Generation,
  signal: AbortSignal,
): Promise<void> {
  const { board, brokers, deadLetters } = context;
  const { sources } = builder;
  const target = targetOf(context, builder.model, generation);
  const { store, logger } = target;
  const consumer = new Consumer<Item>({
    ...builder.writeTo(target),
    name: consumerOf(store.name),
    afterHistory: () => store.index(),
    database: board.database,
    seriesOf: (topic) => board.view.watermark(topic)?.series ?? 0,
    brokers,
    sources,
    deadLetters,
    logger,
  });
  reportProgress(
    { generation: store.name, topics: sources.map(({ topic }) => topic), consumer, board, logger },
    signal,
  );
  await keepRunning(logger, signal, async () => {
    await store.create();
    // Queries need a live generation's indexes at once.
    if (isSameGeneration(board.view.control(builder.model.name)?.live, generation)) await store.index();
    await consumer.run(signal);
  });
}
