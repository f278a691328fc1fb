import { hash, randomUUID } from 'node:crypto';
import stableStringify from 'fast-json-stable-stringify';
import type { Actor } from '../model/actor.js';
import type { AnyCommand, Command } from '../model/aggregate.js';
import { parseInput } from '../domain/decide.js';
import { badInput } from '../errors.js';
import { ID_RULE, isId } from '../model/names.js';
import type { Commit } from '../outbox/log-document.js';
import type { Series } from './series.js';
import type { VersionGuard } from './version-guard.js';

/**
 * All anonymous callers share one scope of command ids. With short ids, one could guess another's and get their result.
 */
export const MIN_ANONYMOUS_ID_LENGTH = 20;

export interface SendOptions {
  readonly actor: Actor;
  /** The scope of the command id. If omitted, it is the actor's. */
  readonly caller?: string;
  /** If omitted, it is random. */
  readonly commandId?: string;
  /** How many commands under the same id come before this one on its stream, or among its aggregate's creates. */
  readonly nth?: number;
  /** If true, a command stored under the same id counts as this one's first result, even if its input differs. */
  readonly idSuffices?: boolean;
  /** The run of a resolver or a handler that the command is part of. It then chooses the id. */
  readonly series?: Series;
  /** An `expectedVersion` that several commands share. */
  readonly guard?: VersionGuard;
  /** If omitted, a command that loses a race is decided again on the new state. */
  readonly expectedVersion?: number;
  /** Both are the command id if omitted. */
  readonly correlationId?: string;
  readonly causationId?: string;
  /** Of the span that the command is part of. */
  readonly traceparent?: string;
  /** Also stores a refusal, so that a repeat gets the same answer even if the state has changed. */
  readonly storeOutcome?: boolean;
}

/** Stored with a command of a series, so that a repeat can tell which of its sends this was. */
export interface Part {
  /** A hash of the caller, their command id, the field and its arguments. A reaction's commands have none. */
  readonly request?: string;
  /** The command's name. It is stored wherever `request` is. */
  readonly command?: string;
  /** A hash of the command without the values that were fetched or generated. If missing, it equals the fingerprint. */
  readonly likeness?: string;
  /** `new`: the server made the stream's id. `loose`: the resolver fetched or generated it. */
  readonly scope?: 'new' | 'loose';
  /** How many commands of its lane were stored before it, if any. */
  readonly nth?: number;
  /** The names of the commands of its lane that were refused before it, and so stored nothing. */
  readonly refused?: readonly string[];
}

export interface PartCommit extends Commit {
  readonly part?: Part;
}

/** A command that has passed every check that needs no state. */
export interface CommandRequest<Kind extends AnyCommand = AnyCommand> {
  readonly command: Kind;
  readonly options: SendOptions;
  readonly input: unknown;
  readonly streamId: string;
  readonly commandId: string;
  readonly key: string;
  readonly fingerprint: string;
  readonly part?: Part;
}

/** A request whose store is a log. */
export type LogRequest = CommandRequest<Command>;

export function digest(...parts: readonly string[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 22);
}

/** What follows the prefix in a new aggregate's id: 96 bits that follow from the caller and the command id. */
function newIdDigits({ aggregate }: AnyCommand, key: string): string {
  return hash('sha256', aggregate.name + key, 'hex')
    .slice(0, 24)
    .toUpperCase();
}

/** Whether the request has the same key as the command that created its stream. */
export function hasKeyOfCreate({ command, streamId, key }: CommandRequest): boolean {
  return streamId.endsWith(newIdDigits(command, key));
}

export function checkCommandId(field: string, id: string, actor: Actor): void {
  if (!isId(id)) throw badInput(field, ID_RULE);
  if (actor.sub === null && id.length < MIN_ANONYMOUS_ID_LENGTH) {
    throw badInput(field, `a caller with no token needs at least ${MIN_ANONYMOUS_ID_LENGTH} random characters`);
  }
}

/** The namespace of an actor's command ids. */
export function scopeOf({ sub }: Actor): string {
  return sub === null ? 'anonymous' : `user:${sub}`;
}

function identify(command: AnyCommand, options: SendOptions): Pick<CommandRequest, 'commandId' | 'key' | 'streamId'> {
  const { actor, caller = scopeOf(actor), commandId = randomUUID(), nth, expectedVersion } = options;
  checkCommandId('commandId', commandId, actor);
  if (expectedVersion !== undefined && expectedVersion < 0) throw badInput('expectedVersion', 'expected 0 or more');

  const key = nth ? digest(caller, commandId, String(nth)) : digest(caller, commandId);
  const streamId = command.definition.creates
    ? command.aggregate.idPrefix + newIdDigits(command, key)
    : command.streamId;
  if (!isId(streamId)) throw badInput('id', ID_RULE);
  return { commandId, key, streamId };
}

export function prepare<Kind extends AnyCommand>(command: Kind, options: SendOptions): CommandRequest<Kind> {
  const { commandId, key, streamId } = identify(command, options);
  const input = parseInput(command);
  const fingerprint = digest(command.name, stableStringify(command.input ?? null));
  return { command, options, input, streamId, commandId, key, fingerprint };
}

/** The same command under other options, and so perhaps under another id. */
export function withOptions(request: CommandRequest, changes: Partial<SendOptions>): CommandRequest {
  const options = { ...request.options, ...changes };
  return { ...request, options, ...identify(request.command, options) };
}
