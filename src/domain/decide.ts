import type { AnyCommand, Command, CommandContext } from '../model/aggregate.js';
import { compiled } from '../data/compiled.js';
import { copyOf } from '../data/plain-json.js';
import { badInput, firstIssue, TidemarkError } from '../errors.js';
import { versionsOf, type Events, type NewEvent } from '../model/events.js';
import { lend, type Lendable } from '../data/lend.js';
import { parseEventData } from './read-event.js';

/** Half of what a Kafka broker accepts by default, which leaves room for the envelope and a dead letter's headers. */
export const MAX_EVENT_BYTES = 512 * 1024;
export const MAX_COMMIT_EVENTS = 1000;
export const MAX_COMMIT_BYTES = 4 * 1024 * 1024;

/** `data` is JSON text, so that what comes back from the log and from Kafka is exactly what went in. */
export interface EncodedEvent {
  readonly type: string;
  readonly dataversion: number;
  readonly data: string;
}

export function parseInput(command: AnyCommand): unknown {
  const result = compiled(command.definition.input).safeParse(command.input);
  if (result.success) return result.data;
  const { field, problem } = firstIssue(result.error);
  throw badInput(field, problem);
}

export function encodeEvent(source: Events, { type, data }: NewEvent, input?: unknown): EncodedEvent {
  const versions = versionsOf(source, type);
  if (!versions) throw new Error(`The aggregate ${source.name} does not declare the event ${type}.`);
  return {
    type,
    dataversion: versions.schemas.length,
    data: JSON.stringify(parseEventData(versions.latest, type, data, input)),
  };
}

export function bytesOf(events: readonly EncodedEvent[]): number {
  return events.reduce((sum, event) => sum + Buffer.byteLength(event.data), 0);
}

function checkLimit(what: string, size: number, limit: number): void {
  if (size > limit) throw new TidemarkError('TOO_LARGE', `The limit is ${limit} ${what}; this command has ${size}.`);
}

/**
 * A command that loses a race runs again, so each run gets its own copy of the input and context, which it may change.
 */
export function argumentsFor(input: unknown, { id, now, actor }: CommandContext): [never, CommandContext] {
  return [copyOf(input) as never, { id, now: new Date(now), actor: { ...actor, roles: [...actor.roles] } }];
}

function checkDecided({ aggregate, name }: Command, decided: unknown): asserts decided is readonly NewEvent[] {
  if (Array.isArray(decided)) return checkLimit('events a command', decided.length, MAX_COMMIT_EVENTS);
  // The rejection of an async function would otherwise end the process.
  Promise.resolve(decided).catch(() => undefined);
  throw new Error(
    `Expected the command ${name} of ${aggregate.name} to return an array of events. It cannot be async: fetch what it needs first, and put that in its input.`,
  );
}

/** Runs a command's decision on input that `parseInput` gave, and returns events that are fit to store. */
export function decide(command: Command, from: Lendable, input: unknown, context: CommandContext): EncodedEvent[] {
  const events = lend(from, (state) => {
    const decided: unknown = command.definition(state as never, ...argumentsFor(input, context));
    checkDecided(command, decided);
    return decided.map((event) => encodeEvent(command.aggregate, event, input));
  });
  const bytes = bytesOf(events);
  if (bytes > MAX_EVENT_BYTES) {
    for (const event of events) checkLimit('bytes an event', bytesOf([event]), MAX_EVENT_BYTES);
    checkLimit('bytes a command', bytes, MAX_COMMIT_BYTES);
  }
  return events;
}
