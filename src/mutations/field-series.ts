import { hash } from 'node:crypto';
import { responsePathAsArray, type GraphQLResolveInfo } from 'graphql';
import type { Actor } from '../model/actor.js';
import { badInput } from '../errors.js';
import { isId, MAX_ID_LENGTH, streamName } from '../model/names.js';
import { enclosingCalls } from './enclosing-calls.js';
import { Given } from './given.js';
import { checkCommandId, digest, scopeOf } from './request.js';
import { Series } from './series.js';

export interface SendId {
  /**
   * A UUID that is the same when the caller repeats this field under the same command id, and differs between callers.
   * Use it for a new stream's id or a provider's idempotency key. With no command id it is random.
   */
  readonly id: string;
}

export interface Caller {
  readonly actor: Actor;
  readonly idempotencyKey: string | undefined;
  /** Commands stored by Tidemark 0.1 that this operation's fields have already replayed. */
  readonly replayedFormer: Set<string>;
}

export interface CommandArguments {
  readonly commandId?: string | null;
  readonly expectedVersion?: number | null;
  readonly input?: object;
}

/**
 * The `commandId` argument wins. Without it, the id is made of `Idempotency-Key` and the field's path in the response.
 */
export function commandIdOf(caller: Caller, args: CommandArguments, { path }: GraphQLResolveInfo): string | undefined {
  const { actor, idempotencyKey } = caller;
  if (args.commandId != null || idempotencyKey === undefined) return args.commandId ?? undefined;
  checkCommandId('Idempotency-Key', idempotencyKey, actor);
  const commandId = `${idempotencyKey}/${responsePathAsArray(path).join('.')}`;
  if (!isId(commandId)) {
    throw badInput(
      'Idempotency-Key',
      `expected at most ${MAX_ID_LENGTH} characters, with the field's name and a slash`,
    );
  }
  return commandId;
}

/** It has the form of a random UUID, which is what columns and providers most often ask for. */
export function stableId(actor: Actor, commandId: string, { fieldName }: GraphQLResolveInfo): string {
  return hash('sha256', JSON.stringify(['send.id', scopeOf(actor), commandId, fieldName]), 'hex').replace(
    /^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/,
    '$1-$2-4$3-8$4-$5',
  );
}

/** The `Series` for a mutation field that has a command id. A repeat is the same field with the same arguments. */
export function fieldSeries(
  caller: Caller,
  commandId: string,
  args: CommandArguments,
  info: GraphQLResolveInfo,
): Series {
  const { actor, idempotencyKey } = caller;
  const own = { ...args, commandId: undefined, expectedVersion: undefined };
  const given = new Given([enclosingCalls(info), own, actor.sub]);
  const isNested = args.commandId == null && info.path.prev !== undefined;
  return new Series({
    given,
    request: digest(scopeOf(actor), commandId, info.fieldName, given.text),
    kindOf: ({ aggregate, streamId = '' }) => streamName(aggregate.name, streamId),
    idOf: (_, nth) => ({ commandId, nth }),
    isLoose: (streamId) => !given.has(streamId) && !streamId.includes(stableId(actor, commandId, info)),
    former: isNested ? { commandId: `${idempotencyKey}/${info.path.key}`, replayed: caller.replayedFormer } : undefined,
  });
}
