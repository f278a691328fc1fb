import type { Logger } from 'pino';
import type { Aggregate, Command } from '../model/aggregate.js';
import type { Clock } from '../model/clock.js';
import { TidemarkError } from '../model/errors.js';
import type { EventOf, Events, EventSchemas } from '../model/events.js';
import { streamName } from '../model/names.js';
import { continueTrace } from '../model/tracing.js';
import type { Log } from '../outbox/log.js';
import type { LogOf } from '../outbox/replay.js';
import { Snapshots } from '../outbox/snapshots.js';
import { partFinder, type FindParts } from './find-parts.js';
import { Heads } from './heads.js';
import { asEarlier, type Sent } from './receipt.js';
import type { CommandRequest, SendOptions } from './request.js';
import { RightOfWay } from './right-of-way.js';
import { Sender } from './sender.js';
import type { Earlier } from './store.js';
import { StreamWriter, unavailable } from './stream-writer.js';

export interface CommandsOptions {
  readonly logOf: LogOf;
  readonly clock: Clock;
  /** Identifies the app's code. Snapshots that other code made are not loaded. */
  readonly codeHash: string;
  readonly logger: Logger;
  /** `outcome` is `stored`, `replayed` or an error's code. */
  readonly onOutcome?: (command: Command, outcome: string) => void;
}

function rethrow(error: unknown): never {
  throw unavailable(error);
}

/** What the writers of one aggregate's streams share. */
interface Shared {
  readonly log: Log;
  readonly heads: Heads;
  readonly rightOfWay: RightOfWay;
  readonly findParts: FindParts;
}

/** The one way in which anything is written to a log. */
export class Commands {
  private readonly shared = new Map<Aggregate, Shared>();
  private readonly writers = new Map<string, StreamWriter>();
  private readonly sender = new Sender({
    carryOut: (request) => this.enqueue(request),
    find: (request) => this.find(request).catch(rethrow),
    findParts: (request, partOf) => this.findParts(request, partOf).catch(rethrow),
  });

  constructor(private readonly options: CommandsOptions) {}

  /** Resolves once the command is durable, and rejects with a `TidemarkError` if it is refused. */
  send<Schemas extends EventSchemas>(
    command: Command<Schemas>,
    options: SendOptions,
  ): Promise<Sent<EventOf<Events<Schemas>>>>;
  async send(command: Command, options: SendOptions): Promise<Sent> {
    const { onOutcome, logger } = this.options;
    const { aggregate, name } = command;
    const span = continueTrace(`command ${aggregate.name}.${name}`, options.traceparent);
    try {
      const sent = await this.sender.send(
        command,
        options.traceparent ? { ...options, traceparent: span?.traceparent } : options,
      );
      const { commandId, streamId, version, replayed } = sent.receipt;
      span?.end();
      onOutcome?.(command, replayed ? 'replayed' : 'stored');
      logger.debug(
        { correlationId: options.correlationId ?? commandId, command: name, streamId, version },
        'Carried out a command',
      );
      return sent;
    } catch (error) {
      span?.end(error);
      onOutcome?.(command, error instanceof TidemarkError ? error.code : 'INTERNAL_SERVER_ERROR');
      const correlationId = options.correlationId ?? options.commandId;
      if (error instanceof TidemarkError && error.cause)
        logger.debug({ correlationId, command: name, err: error }, 'A command failed');
      throw error;
    }
  }

  private enqueue(request: CommandRequest): Promise<Sent> {
    return new Promise((resolve, reject) => {
      const { aggregate } = request.command;
      const stream = streamName(aggregate.name, request.streamId);
      const writer = this.writers.get(stream) ?? this.startWriter(aggregate, stream);
      writer.add({ since: performance.now(), resolve, reject, ...request });
    });
  }

  private async find({ command: { aggregate }, streamId, key }: CommandRequest): Promise<Earlier | undefined> {
    const stream = streamName(aggregate.name, streamId);
    const stored = await this.sharedBy(aggregate).log.findCommit({ stream, key });
    return stored && asEarlier(stream, stored);
  }

  private async findParts({ command, commandId, options }: CommandRequest, partOf: string): Promise<Earlier[]> {
    const { correlationId = commandId } = options;
    const found = await this.sharedBy(command.aggregate).findParts({ correlationId, partOf });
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
