import type { Logger } from 'pino';
import type { Aggregate, Command } from '../model/aggregate.js';
import type { Clock } from '../model/clock.js';
import { TidemarkError } from '../model/errors.js';
import type { EventOf, Events, EventSchemas } from '../model/events.js';
import { streamName } from '../model/names.js';
import { continueTrace } from '../model/tracing.js';
import type { LogOf } from '../outbox/replay.js';
import { Snapshots } from '../outbox/snapshots.js';
import { Heads } from './heads.js';
import type { Sent } from './receipt.js';
import { prepare, type SendOptions } from './request.js';
import { RightOfWay } from './right-of-way.js';
import { StreamWriter } from './stream-writer.js';

export interface CommandsOptions {
  readonly logOf: LogOf;
  readonly clock: Clock;
  /** Identifies the app's code. Snapshots that other code made are not loaded. */
  readonly codeHash: string;
  readonly logger: Logger;
  /** `outcome` is `stored`, `replayed` or an error's code. */
  readonly onOutcome?: (command: Command, outcome: string) => void;
}

/** The one way in which anything is written to a log. */
export class Commands {
  private readonly shared = new Map<Aggregate, { heads: Heads; rightOfWay: RightOfWay }>();
  private readonly writers = new Map<string, StreamWriter>();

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
      const sent = await this.enqueue(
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

  private enqueue(command: Command, options: SendOptions): Promise<Sent> {
    return new Promise((resolve, reject) => {
      const request = prepare(command, options);
      const stream = streamName(command.aggregate.name, request.streamId);
      const writer = this.writers.get(stream) ?? this.startWriter(command.aggregate, stream);
      writer.add({ since: performance.now(), resolve, reject, ...request });
    });
  }

  private startWriter(aggregate: Aggregate, stream: string): StreamWriter {
    const { logOf, clock, codeHash, logger } = this.options;
    const log = logOf(aggregate.name);
    const shared = this.shared.get(aggregate) ?? {
      heads: new Heads(aggregate, log, new Snapshots(log.database, codeHash), logger),
      rightOfWay: new RightOfWay(log.database),
    };
    const writer = new StreamWriter(stream, log, shared.heads, shared.rightOfWay, clock);
    this.shared.set(aggregate, shared);
    this.writers.set(stream, writer);
    queueMicrotask(() => void writer.drain(() => this.writers.delete(stream)));
    return writer;
  }
}
