import { stateOf } from '../model/aggregate.js';
import { bytesOf, decide, MAX_COMMIT_BYTES, MAX_COMMIT_EVENTS, type EncodedEvent } from '../domain/decide.js';
import { copyOf } from '../data/plain-json.js';
import { TidemarkError } from '../errors.js';
import type { Event } from '../model/events.js';
import { OpaqueState, type Lendable } from '../data/lend.js';
import type { Commit } from '../outbox/log-document.js';
import type { StoredCommit } from '../outbox/log.js';
import type { Head } from './heads.js';
import { eventsFor } from './receipt.js';
import type { LogRequest, PartCommit } from './request.js';
import { versionConflict } from './store.js';

const MAX_DOCUMENT_COMMITS = 1000;

export type Outcome =
  | { readonly kind: 'decided'; readonly stored: StoredCommit; readonly events: Event[]; readonly writes: boolean }
  | { readonly kind: 'failed'; readonly error: unknown };

export interface Plan<Request> {
  /** A request that is not here waits for the next document. */
  readonly outcomes: Map<Request, Outcome>;
  readonly commits: Commit[];
  readonly state: unknown;
  readonly history: Head['history'];
}

/** `evolve` threw on a command's events, and may have left the state half changed. */
export class EvolveFailure extends Error {
  constructor(
    readonly request: LogRequest,
    cause: unknown,
  ) {
    super('The aggregate could not apply its own event.', { cause });
  }
}

function decideAt(request: LogRequest, state: Lendable, version: number, now: Date): EncodedEvent[] {
  const { actor, expectedVersion = version } = request.options;
  const run = (): EncodedEvent[] => decide(request.command, state, request.input, { id: request.streamId, now, actor });
  if (expectedVersion === version) return run();
  try {
    run();
  } catch (error) {
    if (error instanceof OpaqueState) throw error;
    // A conflict reveals the stream's version, so a caller whom the aggregate denies access gets that error instead.
    if (error instanceof TidemarkError && ['UNAUTHENTICATED', 'FORBIDDEN', 'NOT_FOUND'].includes(error.code))
      throw error;
  }
  throw versionConflict(expectedVersion, version);
}

function commitFor(request: LogRequest, state: Lendable, version: number, time: Date): PartCommit {
  const { key, commandId, fingerprint, part, options } = request;
  const { actor, correlationId = commandId, causationId = commandId, traceparent } = options;
  const commit = {
    key,
    commandId,
    fingerprint,
    ...(part && Object.keys(part).length > 0 && { part }),
    time,
    actor: actor.sub,
    correlationId,
    causationId,
    traceparent,
    events: [],
  };
  try {
    return { ...commit, events: decideAt(request, state, version, time) };
  } catch (error) {
    if (!options.storeOutcome || !(error instanceof TidemarkError) || error.extensions.retryable) throw error;
    const { code, field, reason, details } = error.extensions;
    return { ...commit, refusal: { code, message: error.message, facts: { field, reason, details } } };
  }
}

/**
 * Decides one stream's waiting commands in order, each on the state that the earlier ones leave, to make one log
 * document. Throws `OpaqueState` if it needs the head's `history` and that is missing.
 */
export function plan<Request extends LogRequest>(
  head: Head,
  requests: readonly Request[],
  epoch: number,
  now: Date,
): Plan<Request> {
  const outcomes = new Map<Request, Outcome>();
  const commits = new Map<string, Commit>();
  let { state, version } = head;
  const history = head.history?.slice();
  let bytes = 0;

  for (const request of requests) {
    if (version - head.version >= MAX_COMMIT_EVENTS || bytes >= MAX_COMMIT_BYTES) break;
    if (commits.size >= MAX_DOCUMENT_COMMITS) break;
    // A unique index does not catch duplicates within one document, so a repeated id waits until the first is stored.
    if (commits.has(request.key)) continue;

    const { aggregate } = request.command;
    const refold = history && ((): unknown => stateOf(aggregate, history));
    let stored: StoredCommit;
    let events: Event[];
    try {
      stored = { commit: commitFor(request, { state, refold }, version, now), epoch, first: version + 1 };
      events = eventsFor(request, stored);
    } catch (error) {
      if (error instanceof OpaqueState) throw error;
      outcomes.set(request, { kind: 'failed', error });
      continue;
    }
    try {
      // The state may keep or change an event's data, and the sender gets these events too.
      for (const event of copyOf(events)) state = aggregate.evolve(state, event);
      history?.push(...copyOf(events));
    } catch (error) {
      throw new EvolveFailure(request, error);
    }
    // A command with no events is stored too if it has an id, or its repeat might take effect on a later state.
    const writes = events.length > 0 || request.options.commandId !== undefined;
    if (writes) commits.set(request.key, stored.commit);
    outcomes.set(request, { kind: 'decided', stored, events, writes });
    version += events.length;
    bytes += bytesOf(stored.commit.events);
  }
  return { outcomes, commits: [...commits.values()], state, history };
}
