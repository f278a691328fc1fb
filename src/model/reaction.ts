import type { z } from 'zod';
import { checkHandlers, type Command } from './aggregate.js';
import { SetupError, type TidemarkError } from '../errors.js';
import type { EventMetadata, EventOf, Events, EventSchemas } from './events.js';
import { checkName } from './names.js';
import type { Call, Provider } from './provider.js';
import type { Setting } from './setting.js';
import type { Topic } from './topic.js';

const DEFAULT_ATTEMPTS = 5;

/**
 * All that a reaction may do. A handler can run more than once for an event. Each effect then happens only once and
 * returns its first result again, as long as the handler makes the same calls with the same input.
 */
export interface Effects {
  /** Returns the command's events. A refusal is thrown, and parks the stream unless it is caught. */
  send<Schemas extends EventSchemas>(command: Command<Schemas>): Promise<readonly EventOf<Events<Schemas>>[]>;
  /** Sends a command that may well be refused, and returns the refusal, or undefined. */
  attempt(command: Command): Promise<TidemarkError | undefined>;
  /**
   * The idempotency key is derived from the event unless one is given. A key from your domain also survives a restore.
   */
  call<Result>(provider: Provider, call: Call<Result>, options?: { key?: string }): Promise<Result>;
  /** Sends the command this long after the event, in place of any timer of this reaction with the same key. */
  setTimer(key: string, afterMs: number, command: Command): void;
  cancelTimer(key: string): void;
  /** Writes a record to a topic that the reaction lists in `publishes`, once, if the handler succeeds. */
  publish<Schema extends z.ZodType>(topic: Topic<string, Schema>, value: z.input<Schema>, key?: string): void;
  setting<Value>(setting: Setting<Value>): Value;
}

type Handler<Data> = (data: Data, effects: Effects, event: EventMetadata) => unknown;

export interface Reaction {
  readonly name: string;
  readonly sources: readonly Events[];
  readonly publishes: readonly Topic[];
  readonly attempts: number;
  readonly handlers: ReadonlyMap<string, Handler<unknown>>;
}

export function defineReaction<Source extends Events>(options: {
  /** Its checkpoints and command ids go by this name, so a renamed reaction is a new one. */
  readonly name: string;
  readonly from: Source | readonly Source[];
  readonly publishes?: readonly Topic[];
  /** How often a handler that throws is tried before its stream is parked. An outage is not counted. */
  readonly attempts?: number;
  readonly on: NoInfer<{ readonly [Handled in EventOf<Source> as Handled['type']]?: Handler<Handled['data']> }>;
}): Reaction {
  const { name, publishes = [], attempts = DEFAULT_ATTEMPTS } = options;
  const sources = [options.from].flat() as Events[];
  checkName('reaction', name);
  if (!Number.isInteger(attempts) || attempts < 1)
    throw new SetupError(
      `Expected the attempts of the reaction ${name} to be a whole number above 0; got ${attempts}.`,
    );
  checkHandlers(`The reaction ${name}`, sources, options.on);
  return {
    name,
    sources,
    publishes,
    attempts,
    handlers: new Map(Object.entries(options.on as Record<string, Handler<unknown>>)),
  };
}
