import type { z } from 'zod';
import { compiled } from '../data/compiled.js';
import { badInput, fieldPath, firstIssue } from '../errors.js';
import { versionsOf, type Event, type Events, type RawEvent } from '../model/events.js';
import { copyOf, describe, findIn, HALF_A_CHARACTER, isContainer, oddityOf } from '../data/plain-json.js';

/**
 * An event that other code wrote and this code cannot read whole, as happens during a deployment. Its readers wait and
 * try again.
 */
export class NewerEventError extends Error {
  override readonly name = 'NewerEventError';
}

function misfit(error: z.ZodError): string {
  const { field, problem } = firstIssue(error);
  return `${field && ` at ${field}`}: ${problem}`;
}

/**
 * The data of a new event as it is to be stored. It throws, naming the field, for what would not come back as it is.
 */
export function parseEventData(schema: z.ZodType, type: string, data: unknown, input?: unknown): unknown {
  const result = compiled(schema).safeParse(data);
  if (!result.success) throw new Error(`The data of ${type} does not fit its schema${misfit(result.error)}`);
  const found = findIn(result.data, oddityOf);
  if (!found) return result.data;
  // Broken text is the one oddity that can come from a caller, so it is reported as bad input, at the command's field.
  if (found.what === HALF_A_CHARACTER) {
    const { path } = findIn(input, (part) => (typeof part === 'string' ? oddityOf(part) : undefined)) ?? found;
    throw badInput(fieldPath(path), `holds ${HALF_A_CHARACTER}`);
  }
  throw new Error(`Expected the data of ${type} to be plain JSON; it holds ${describe(found)}.`);
}

/** The path of a stored field that the schema has left out, as zod does with any that it does not know. */
function unreadField(stored: unknown, read: unknown): PropertyKey[] | undefined {
  if (stored === read || !isContainer(stored) || !isContainer(read)) return undefined;
  if (Array.isArray(stored)) {
    for (let index = 0; index < stored.length; index++) {
      const rest = index in read ? unreadField(stored[index], read[index]) : [];
      if (rest) return [index, ...rest];
    }
    return undefined;
  }
  for (const key in stored) {
    const rest = Object.hasOwn(read, key) ? unreadField(stored[key], read[key]) : [];
    if (rest) return [key, ...rest];
  }
  return undefined;
}

/**
 * Every stored event fitted the schema of the code that wrote it. So one that does not fit here, or has a field that is
 * not known here, was written with another schema, though its `dataversion` is the same.
 */
function readStored(source: Events, { type, dataversion, data }: RawEvent): unknown {
  const schema = versionsOf(source, type)?.schemas[dataversion - 1];
  if (!schema) throw new NewerEventError(`This code does not know ${type} at dataversion ${dataversion}.`);
  const result = compiled(schema).safeParse(data);
  if (!result.success) {
    throw new NewerEventError(`This code's schema of ${type} does not fit the stored data${misfit(result.error)}`);
  }
  // A follower may leave fields out on purpose. What counts is whether the aggregate's own schema knows them.
  const unread = source.owner ? undefined : unreadField(data, result.data);
  if (unread) {
    throw new NewerEventError(
      `This code does not know the field ${fieldPath(unread)} of ${type} at dataversion ${dataversion}. Deploy code that declares it.`,
    );
  }
  return result.data;
}

/**
 * Checks a stored event and upcasts it to the newest shape. Every reader of events goes through here. The data holds
 * the schema's own defaults and, under `z.unknown()`, the very objects that it was given, so a user's function may get
 * only a copy of it.
 */
export function readSharedEvent(source: Events, raw: RawEvent): Event {
  if (source.owner) readStored(source.owner, raw);
  let data = readStored(source, raw);
  const { schemas, upcasters } = versionsOf(source, raw.type)!;
  for (let index = raw.dataversion; index < schemas.length; index++) {
    const result = compiled(schemas[index]!).safeParse(upcasters[index - 1]!(copyOf(data) as never));
    if (!result.success) {
      throw new Error(`The upcast of ${raw.type} does not fit dataversion ${index + 1}${misfit(result.error)}`);
    }
    data = result.data;
  }
  return { ...raw, data };
}

/** Only an event's data can hold objects. */
export function copyOfEvent(event: Event): Event {
  return { ...event, data: copyOf(event.data) };
}

/** An event whose data is the reader's own. */
export function readEvent(source: Events, raw: RawEvent): Event {
  return copyOfEvent(readSharedEvent(source, raw));
}
