import type { z } from 'zod';
import { firstIssue, messageOf, SetupError } from '../errors.js';
import type { Events } from './events.js';
import { fitJson, parseJson } from '../data/exact-json.js';
import { oddityOf } from '../data/plain-json.js';
import { whyInexact } from '../data/why-inexact.js';

const TOPIC_NAME = /^[\w-][\w.-]{0,199}$/;
const utf8 = new TextDecoder('utf-8', { fatal: true });
/** Keeps a byte order mark, so that text which is copied stays as it was. */
const exactUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/**
 * A Kafka topic that anyone may write. To a reaction or a projection its records are events whose type is the topic's
 * name, and whose `streamId` is the record's key.
 */
export interface Topic<Name extends string = string, Schema extends z.ZodType = z.ZodType> extends Events<
  Record<Name, Schema>
> {
  readonly name: Name;
  readonly format: 'text' | 'json';
  readonly schema: Schema;
}

export function defineTopic<const Name extends string, Schema extends z.ZodType>(options: {
  readonly name: Name;
  /** Both are UTF-8. */
  readonly format: 'text' | 'json';
  readonly schema: Schema;
}): Topic<Name, Schema> {
  const { name, schema } = options;
  if (!TOPIC_NAME.test(name)) {
    throw new SetupError(
      `Expected the topic's name to be letters, digits, ".", "_" and "-"; got ${JSON.stringify(name)}.`,
    );
  }
  return { ...options, events: { [name]: schema } as Record<Name, Schema> };
}

export function isTopic(source: Events): source is Topic {
  return 'format' in source;
}

/** A record's value as text, or as JSON for `fitJson`. It throws, naming the cause, for one that is neither. */
export function parseValue(format: Topic['format'], value: Buffer | null): unknown {
  if (value === null || (value.length === 0 && format === 'json')) throw new Error('The record is empty.');
  try {
    return format === 'text' ? exactUtf8.decode(value) : parseJson(utf8.decode(value));
  } catch (error) {
    throw new Error(`The record is not ${format === 'text' ? 'UTF-8 text' : 'JSON'}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

function misfit(topic: Topic, { field, problem }: { field: string; problem: string }): Error {
  return new Error(`The value does not fit the topic ${topic.name}${field && ` at ${field}`}: ${problem}`);
}

export function decodeValue(topic: Topic, value: Buffer | null): unknown {
  const fit = fitJson(topic.schema, parseValue(topic.format, value));
  if ('data' in fit) return fit.data;
  throw misfit(topic, fit);
}

function whyChanged({ format, schema }: Topic, value: unknown): string | undefined {
  if (format === 'json') return whyInexact(value, schema);
  const oddity = oddityOf(String(value));
  return oddity && `UTF-8 cannot hold ${oddity}`;
}

/** Leaves room for a key and headers within the 1 MiB that a broker accepts by default. */
export const MAX_VALUE_BYTES = 800_000;

/** What is written is the value as it was given, since every reader passes it through the schema. */
export function encodeValue(topic: Topic, value: unknown): string {
  const { error } = topic.schema.safeParse(value);
  if (error) throw misfit(topic, firstIssue(error));
  const change = whyChanged(topic, value);
  if (change) throw new Error(`A value for the topic ${topic.name} would not arrive as it is: ${change}.`);
  const text = topic.format === 'text' ? String(value) : JSON.stringify(value);
  if (text.length * 3 > MAX_VALUE_BYTES && Buffer.byteLength(text) > MAX_VALUE_BYTES) {
    throw new Error(
      `The limit is ${MAX_VALUE_BYTES} bytes a record; this one for ${topic.name} has ${Buffer.byteLength(text)}.`,
    );
  }
  return text;
}
