import { TidemarkError } from '../errors.js';
import type { Event } from '../model/events.js';
import { splitStreamName, streamName } from '../model/names.js';
import { readEvent } from '../domain/read-event.js';
import { issueToken } from '../consistency/consistency-token.js';
import { eventsOfCommit, parseLogged } from '../outbox/log-document.js';
import type { StoredCommit } from '../outbox/log.js';
import type { CommandRequest, LogRequest, PartCommit } from './request.js';
import { checkRepeat, type Earlier } from './store.js';

/** Proof that a command is stored. */
export interface Receipt {
  readonly commandId: string;
  readonly streamId: string;
  /** The stream's version after this command. */
  readonly version: number;
  readonly token: string;
  readonly replayed: boolean;
}

/** What sending a command gives. A repeat gives the same events as the first time. */
export interface Sent<Stored = Event> {
  readonly receipt: Receipt;
  readonly events: readonly Stored[];
}

export function receiptFor(
  { command, commandId }: CommandRequest,
  { epoch, streamId, version }: { epoch: number; streamId: string; version: number },
  replayed: boolean,
): Receipt {
  const token = issueToken({ epoch, aggregate: command.aggregate.name, streamId, version });
  return { commandId, streamId, version, token, replayed };
}

export function eventsFor(request: LogRequest, { commit, epoch, first }: StoredCommit): Event[] {
  const { aggregate } = request.command;
  const logged = eventsOfCommit(streamName(aggregate.name, request.streamId), epoch, first, commit);
  return logged.map((event) => readEvent(aggregate, parseLogged(event)));
}

/** The answer to a request whose outcome is this commit. */
export function answer(request: LogRequest, stored: StoredCommit, replayed: boolean, events?: Event[]): Sent {
  if (replayed) checkRepeat(request, stored.commit);
  return resultOf(request, stored, replayed, events);
}

export function asEarlier(stream: string, stored: StoredCommit): Earlier {
  const { aggregate, streamId } = splitStreamName(stream);
  const { key, commandId, fingerprint, part }: PartCommit = stored.commit;
  const replay = (request: LogRequest): Sent => resultOf({ ...request, commandId, streamId }, stored, true);
  return { aggregate, streamId, key, fingerprint, part, replay };
}

function resultOf(request: LogRequest, stored: StoredCommit, replayed: boolean, events?: Event[]): Sent {
  const { commit, epoch, first } = stored;
  if (commit.refusal) throw new TidemarkError(commit.refusal.code, commit.refusal.message, commit.refusal.facts);
  const version = first + commit.events.length - 1;
  const receipt = receiptFor(request, { epoch, streamId: request.streamId, version }, replayed);
  return { receipt, events: events ?? eventsFor(request, stored) };
}
