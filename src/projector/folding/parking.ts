import type { Logger } from 'pino';
import { causeOf, type DeadLetterTopic } from '../../consumer/dead-letters.js';
import { DueWorkStore, type PutOff } from '../../consumer/due-work.js';
import type { Run } from '../../consumer/runs.js';
import { NewerEventError } from '../../domain/read-event.js';
import type { BoardStore } from '../../rows/board-store.js';
import type { Stop } from './fold-batch.js';

/** How often a stream that waits for newer code is tried, by whichever process gets to it. */
const NEWER_CODE_RETRY_MS = 2000;

export function consumerOf(generation: string): string {
  return `projector.${generation}`;
}

/**
 * The parked streams of one generation: those that wait behind an event which could not be folded.
 *
 * Batches do not check whether a stream is parked, which would cost a read each. A parked stream's next event leaves a
 * gap after its checkpoint, and filling that gap from the log runs into the bad event again.
 */
export class Parking {
  readonly due: DueWorkStore;

  constructor(
    private readonly generation: string,
    private readonly board: BoardStore,
    private readonly deadLetters: DeadLetterTopic,
    private readonly logger: Logger,
  ) {
    this.due = new DueWorkStore(board.database, consumerOf(generation));
  }

  /** Parks the streams that stopped, and frees those that were parked and have now got through. */
  async settle(runs: readonly Run[], stops: ReadonlyMap<string, Stop>): Promise<void> {
    const concerned = runs.filter(({ stream, filled }) => filled || stops.has(stream));
    if (concerned.length === 0) return;
    const known = await this.due.find(
      'stream',
      concerned.map(({ stream }) => stream),
    );

    const parked: PutOff[] = [];
    const freed: { _id: string; reached: number }[] = [];
    const letters: Stop[] = [];
    for (const { stream, through, events } of concerned) {
      const [stop, before] = [stops.get(stream), known.get(stream)];
      if (!stop) {
        if (before) freed.push({ _id: before._id, reached: through });
        continue;
      }
      const { version } = stop.event;
      const waits = stop.error instanceof NewerEventError;
      const dueAt = waits ? this.board.clock.now(NEWER_CODE_RETRY_MS) : null;
      const cause = causeOf(stop.error);
      parked.push({ kind: 'stream', key: stream, dueAt, cause, version, through: events.size > 0 ? through : version });
      if (!waits && (before?.version !== version || before.cause !== cause)) letters.push(stop);
    }
    await this.record(parked, freed, letters);
  }

  /**
   * Responses report how many streams are parked, so `asOf` must not pass a parked event before the count includes it.
   * The count therefore changes in the same transaction as the due work, before the batch is finished.
   */
  async record(parked: PutOff[], freed: { _id: string; reached: number }[], letters: Stop[] = []): Promise<void> {
    if (parked.length + freed.length === 0) return;
    await this.deadLetters.sendEvents(this.due.consumer, letters);
    await this.due.all();
    await this.board.database.transaction(async (session) => {
      const change = (await this.due.put(parked, session)) - (await this.due.clear(freed, session));
      await this.board.countParked(this.generation, change, session);
    });
    const [first] = letters;
    if (!first) return;
    const { id, correlationId } = first.event;
    this.logger.error({ count: letters.length, event: id, correlationId, err: first.error }, 'Parked streams');
  }
}
