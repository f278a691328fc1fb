import type { Logger } from 'pino';
import type { AnyCommand, Command } from '../model/aggregate.js';
import { TidemarkError } from '../errors.js';
import type { EventOf, Events, EventSchemas } from '../model/events.js';
import { continueTrace } from '../tracing.js';
import type { Sent } from './receipt.js';
import type { SendOptions } from './request.js';
import { Sender } from './sender.js';
import type { CommandStore } from './store.js';

export interface CommandsOptions {
  /** Where a command takes effect. It must give the same object for the same store each time. */
  readonly storeOf: (command: AnyCommand) => CommandStore;
  readonly logger: Logger;
  /** `outcome` is `stored`, `replayed` or an error's code. */
  readonly onOutcome?: (command: AnyCommand, outcome: string) => void;
}

/** Every command passes through here, whatever its store, so that all are replayed, traced and counted alike. */
export class Commands {
  private readonly senders = new Map<CommandStore, Sender>();

  constructor(private readonly options: CommandsOptions) {}

  /** Resolves once the command is durable, and rejects with a `TidemarkError` if it is refused. */
  send<Schemas extends EventSchemas>(
    command: Command<Schemas>,
    options: SendOptions,
  ): Promise<Sent<EventOf<Events<Schemas>>>>;
  send(command: AnyCommand, options: SendOptions): Promise<Sent>;
  async send(command: AnyCommand, options: SendOptions): Promise<Sent> {
    const { onOutcome, logger } = this.options;
    const { aggregate, name } = command;
    const span = continueTrace(`command ${aggregate.name}.${name}`, options.traceparent);
    try {
      const sent = await this.senderOf(command).send(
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

  private senderOf(command: AnyCommand): Sender {
    const store = this.options.storeOf(command);
    if (!this.senders.has(store)) this.senders.set(store, new Sender(store));
    return this.senders.get(store)!;
  }
}
