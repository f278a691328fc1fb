import { z } from 'zod';
import { SetupError } from '../errors.js';
import { withKind } from './schema-kind.js';

/** Short enough that a module's database name fits MongoDB's 63 bytes with the longest namespace. */
const NAME = /^[a-z][a-z0-9-]{0,25}$/;

export const MAX_ID_LENGTH = 256;

/** Names end up in databases, collections, topics and groups, so they keep to what all of those accept. */
export function checkName(kind: string, name: string): void {
  if (!NAME.test(name)) {
    throw new SetupError(
      `Expected the ${kind}'s name to be at most 26 lower-case letters, digits and hyphens, starting with a letter; got ${JSON.stringify(name)}.`,
    );
  }
}

/** Half of a surrogate pair is refused because MongoDB would store another id than the one given. */
export function isId(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_ID_LENGTH && /\S/.test(value) && !/\p{Cs}/u.test(value);
}

export const ID_RULE = `expected text of 1 to ${MAX_ID_LENGTH} characters that is not blank`;

/** The schema of text that names an aggregate or a row. */
export function identifier(): z.ZodString {
  return withKind('id', z.string().refine(isId, ID_RULE));
}

export function streamName(aggregate: string, streamId: string): string {
  return `${aggregate}/${streamId}`;
}

export function splitStreamName(stream: string): { aggregate: string; streamId: string } {
  const slash = stream.indexOf('/');
  return { aggregate: stream.slice(0, slash), streamId: stream.slice(slash + 1) };
}
