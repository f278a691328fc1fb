import mongoose, { type mongo } from 'mongoose';
import { MAX_COMMIT_EVENTS, type EncodedEvent } from '../domain/decide.js';
import type { ErrorCode, ErrorFacts } from '../errors.js';
import type { RawEvent } from '../model/events.js';
import { checkFormat } from '../consistency/format.js';
import { tickOf, type Tick } from '../consistency/instant.js';
import { splitStreamName } from '../model/names.js';

/** One command's outcome. */
export interface Commit {
  /** A hash of the caller and the command id. */
  readonly key: string;
  readonly commandId: string;
  /** A hash of the command's name and input. */
  readonly fingerprint: string;
  readonly time: Date;
  readonly actor: string | null;
  readonly correlationId: string;
  readonly causationId: string;
  /** Of the command's span, if it was traced. */
  readonly traceparent?: string;
  readonly events: readonly EncodedEvent[];
  /** Stored only for commands that must get the same answer for ever. */
  readonly refusal?: { readonly code: ErrorCode; readonly message: string; readonly facts: ErrorFacts };
}

/** The commits that one stream gained in one write. One document is atomic, so no transaction is needed. */
export interface LogDocument {
  readonly format: number;
  readonly epoch: number;
  /** `<aggregate>/<id>` */
  readonly stream: string;
  /** The versions of its events. With no events, `last` is `first - 1`. */
  readonly first: number;
  readonly last: number;
  /**
   * A document that holds only refusals takes no version, so several can share a `first`. This numbers them, from 0.
   */
  readonly slot: number;
  readonly commits: readonly Commit[];
  /** MongoDB's logical time of the write, which `Log.append` has it fill in. Tidemark 0.1 stored none. */
  storedAt?: mongo.Timestamp;
}

/** The parts of a commit, and of a document, that are needed to read its events. */
type EventsCommit = Omit<Commit, 'key' | 'commandId' | 'fingerprint'>;
export type EventsDocument = Omit<LogDocument, 'last' | 'slot' | 'commits'> & {
  readonly commits: readonly EventsCommit[];
};
/** The MongoDB projection that reads an `EventsDocument`. */
export const EVENTS_ONLY = { last: 0, slot: 0, 'commits.key': 0, 'commits.commandId': 0, 'commits.fingerprint': 0 };

/** A document takes no further commit once it holds MAX_COMMIT_EVENTS events, so it never holds twice that. */
export const MAX_DOCUMENT_EVENTS = 2 * MAX_COMMIT_EVENTS;

/** Both unique indexes begin with the stream, so that the log can be sharded by it. */
export const BY_VERSION = { stream: 1, first: 1, slot: 1 } as const;
export const BY_COMMAND = { stream: 1, 'commits.key': 1 } as const;
export const BY_CORRELATION = { 'commits.correlationId': 1 } as const;

export const logSchema = new mongoose.Schema({
  format: Number,
  epoch: Number,
  stream: String,
  first: Number,
  last: Number,
  slot: Number,
  commits: [mongoose.Schema.Types.Mixed],
})
  .index(BY_VERSION, { unique: true })
  .index(BY_COMMAND, { unique: true })
  .index(BY_CORRELATION);

/** An event whose `data` is still JSON text. */
export type LoggedEvent = Omit<RawEvent, 'data'> & { readonly data: string; readonly storedAt?: Tick };

export function eventsOfCommit(
  stream: string,
  epoch: number,
  first: number,
  commit: EventsCommit,
  storedAt?: Tick,
): LoggedEvent[] {
  const { aggregate, streamId } = splitStreamName(stream);
  const { actor, correlationId, causationId, traceparent } = commit;
  const time = commit.time.toISOString();
  return commit.events.map(({ type, dataversion, data }, index) => {
    const version = first + index;
    const id = `${stream}@${epoch}.${version}`;
    return {
      id,
      aggregate,
      streamId,
      version,
      epoch,
      time,
      actor,
      correlationId,
      causationId,
      traceparent,
      storedAt,
      type,
      dataversion,
      data,
    };
  });
}

export function loggedEventsOf({ format, stream, epoch, first, commits, storedAt }: EventsDocument): LoggedEvent[] {
  checkFormat(stream, format);
  const events: LoggedEvent[] = [];
  const tick = storedAt && tickOf(storedAt);
  for (const commit of commits) events.push(...eventsOfCommit(stream, epoch, first + events.length, commit, tick));
  return events;
}

/** Changes the event in place, since copying it would cost a replay as much as the parsing does. */
export function parseLogged(event: LoggedEvent): RawEvent {
  return Object.assign(event, { data: JSON.parse(event.data) as unknown });
}

export function eventsOf(document: EventsDocument): RawEvent[] {
  return loggedEventsOf(document).map(parseLogged);
}
