import { randomUUID } from 'node:crypto';
import type { GraphQLResolveInfo } from 'graphql';
import { Arg, createParameterDecorator, ID, Int } from 'type-graphql';
import type { AnyCommand, Command } from '../model/aggregate.js';
import { badInput } from '../errors.js';
import type { EventOf, Events, EventSchemas } from '../model/events.js';
import { ID_RULE, isId } from '../model/names.js';
import type { Commands } from '../mutations/commands.js';
import {
  commandIdOf,
  fieldSeries,
  stableId,
  type Caller,
  type CommandArguments,
  type SendId,
} from '../mutations/field-series.js';
import type { Sent } from '../mutations/receipt.js';
import { VersionGuard } from '../mutations/version-guard.js';

/**
 * Sends a command as the caller, and resolves once it is durable. A resolver may send several: under one command id
 * each takes effect once, and a repeat carries out those that are missing.
 */
export interface Send extends SendId {
  <Schemas extends EventSchemas>(command: Command<Schemas>): Promise<Sent<EventOf<Events<Schemas>>>>;
}

/** The part of a request's context that sending needs. */
export interface SendContext extends Caller {
  readonly commands: Commands;
  readonly traceparent?: string;
  /** Throws `THROTTLED` while the aggregate's outbox is too full. */
  checkBacklog?(aggregate: string): void;
  readonly read: { sawOwnWrite(token: string): void };
}

/** An aggregate's id is not part of a command's input, so the argument that gave it is found by its value. */
function checkStreamId({ streamId }: AnyCommand, args: CommandArguments): void {
  if (streamId === undefined || isId(streamId)) return;
  const [field = 'id'] = Object.entries({ ...args, ...args.input }).find(([, value]) => value === streamId) ?? [];
  throw badInput(field, ID_RULE);
}

function sendFor(context: SendContext, args: CommandArguments, info: GraphQLResolveInfo): Send {
  const { actor, traceparent } = context;
  const commandId = commandIdOf(context, args, info);
  const series = commandId === undefined ? undefined : fieldSeries(context, commandId, args, info);
  const guard = args.expectedVersion == null ? undefined : new VersionGuard(args.expectedVersion);
  const send = async (command: AnyCommand): Promise<Sent> => {
    checkStreamId(command, args);
    context.checkBacklog?.(command.aggregate.name);
    const sent = await context.commands.send(command, { actor, commandId, series, guard, traceparent });
    context.read.sawOwnWrite(sent.receipt.token);
    return sent;
  };
  return Object.assign(send, { id: commandId === undefined ? randomUUID() : stableId(actor, commandId, info) }) as Send;
}

/**
 * type-graphql passes parameters in the order of their indexes, so these arrive after the method's own and are unused.
 */
const AFTER_ALL_PARAMETERS = 1000;

/** Gives a mutation its `send`, and adds the `commandId` argument to the field, with `expectedVersion` if asked. */
export function Send(options: { expectedVersion?: boolean } = {}): ParameterDecorator {
  const inject = createParameterDecorator<SendContext>(({ context, args, info }) => sendFor(context, args, info));
  return (target, key, index) => {
    inject(target, key!, index);
    if (options.expectedVersion) {
      const description = 'Refuses the command unless the stream is at this version.';
      Arg('expectedVersion', () => Int, { nullable: true, description })(target, key!, AFTER_ALL_PARAMETERS + 1);
    }
    const description = 'Makes the command safe to repeat: it takes effect once.';
    Arg('commandId', () => ID, { nullable: true, description })(target, key!, AFTER_ALL_PARAMETERS);
  };
}
