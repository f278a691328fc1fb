import type { Logger } from 'pino';
import type { Aggregate, Command } from '../model/aggregate.js';
import type { Clock } from '../consistency/clock.js';
import { streamName } from '../model/names.js';
import { withReadDeadline } from '../mongo/read-deadline.js';
import type { Log } from '../outbox/log.js';
import type { LogOf } from '../outbox/replay.js';
import { Snapshots } from '../outbox/snapshots.js';
import { partFinder, type FindParts } from './find-parts.js';
import { Heads } from './heads.js';
import { asEarlier, type Sent } from './receipt.js';
import type { LogRequest } from './request.js';
import { RightOfWay } from './right-of-way.js';
import type { CommandStore, Earlier } from './store.js';
import { StreamWriter, unavailable } from './stream-writer.js';

export interface LogStoreOptions {
  readonly logOf: LogOf;
  readonly clock: Clock;
  /** Identifies the app's code. Snapshots that other code made are not loaded. */
  readonly codeHash: string;
  readonly logger: Logger;
}

/** These reads happen outside a `StreamWriter`, so its deadline does not cover them. */
function lookUp<Found>(read: Promise<Found>): Promise<Found> {
  return withReadDeadline(read).catch((error: unknown) => {
    throw unavailable(error);
  });
}

/** What the writers of one aggregate's streams share. */
interface Shared {
  readonly log: Log;
  readonly heads: Heads;
  readonly rightOfWay: RightOfWay;
  readonly findParts: FindParts;
}

/** The store of aggregates' commands, and the one way in which anything is written to a log. */
export class LogStore implements CommandStore<Command> {
  private readonly shared = new Map<Aggregate, Shared>();
  private readonly writers = new Map<string, StreamWriter>();

  constructor(private readonly options: LogStoreOptions) {}

  carryOut(request: LogRequest): Promise<Sent> {
    return new Promise((resolve, reject) => {
      const { aggregate } = request.command;
      const stream = streamName(aggregate.name, request.streamId);
      const writer = this.writers.get(stream) ?? this.startWriter(aggregate, stream);
      writer.add({ since: performance.now(), resolve, reject, ...request });
    });
  }

  async find({ command: { aggregate }, streamId, key }: LogRequest): Promise<Earlier | undefined> {
    const stream = streamName(aggregate.name, streamId);
    const stored = await lookUp(this.sharedBy(aggregate).log.findCommit({ stream, key }));
    return stored && asEarlier(stream, stored);
  }

  async findParts({ command, commandId, options }: LogRequest, partOf: string): Promise<Earlier[]> {
    const { correlationId = commandId } = options;
    const found = await lookUp(this.sharedBy(command.aggregate).findParts({ correlationId, partOf }));
    return found.map((stored) => asEarlier(stored.stream, stored));
  }

  private sharedBy(aggregate: Aggregate): Shared {
    if (!this.shared.has(aggregate)) {
      const { logOf, codeHash, logger } = this.options;
      const log = logOf(aggregate.name);
      const heads = new Heads(aggregate, log, new Snapshots(log.database, codeHash), logger);
      this.shared.set(aggregate, { log, heads, rightOfWay: new RightOfWay(log.database), findParts: partFinder(log) });
    }
    return this.shared.get(aggregate)!;
  }

  private startWriter(aggregate: Aggregate, stream: string): StreamWriter {
    const { log, heads, rightOfWay } = this.sharedBy(aggregate);
    const writer = new StreamWriter(stream, log, heads, rightOfWay, this.options.clock);
    this.writers.set(stream, writer);
    queueMicrotask(() => void writer.drain(() => this.writers.delete(stream)));
    return writer;
  }
}
