import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { fieldPath, firstIssue } from '../errors.js';
import { copyOf, findIn } from './plain-json.js';

/** A string or a number in JSON text. Strings are matched so that the digits in them are passed over. */
export const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
/** A double keeps any number of up to 15 digits that is not near the end of its range. */
const MAY_BE_ROUNDED = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
const NUMBER = /^-?(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/** Stands for a number that `JSON.parse` would round. It fits no `z.number()`, and `z.coerce` gets all its digits. */
class LongNumber {
  constructor(private readonly text: string) {}

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

function whyRefused(value: unknown): string | undefined {
  if (!(value instanceof LongNumber)) return undefined;
  return `a JavaScript number cannot hold ${value.toString().slice(0, 100)} exactly; read it with z.coerce.string()`;
}

/** The same for every way to write one magnitude: `1.50` and `15e-1` both give `15e1`. */
function magnitudeOf(number: string): string {
  const [, whole = '', decimals = '', exponent = '0'] = NUMBER.exec(number) ?? [];
  const digits = whole + decimals;
  const first = digits.search(/[1-9]/);
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return first < 0 ? '0' : `${digits.slice(first, end)}e${whole.length - first + Number(exponent)}`;
}

function isRounded(token: string): boolean {
  if (token.startsWith('"') || !MAY_BE_ROUNDED.test(token)) return false;
  return magnitudeOf(token) !== magnitudeOf(String(Number(token)));
}

/**
 * Parses JSON that another system wrote, for `fitJson`. `JSON.parse` silently rounds long numbers. So text that has one
 * is parsed again with each such number as a tagged string, which then becomes a `LongNumber`.
 */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!MAY_BE_ROUNDED.test(text)) return value;
  const mark = randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, (token) => (isRounded(token) ? `"${mark}${token}"` : token));
  if (marked === text) return value;
  return JSON.parse(marked, (_, part: unknown) =>
    typeof part === 'string' && part.startsWith(mark) ? new LongNumber(part.slice(mark.length)) : part,
  );
}

export type Fit = { readonly data: unknown } | { readonly field: string; readonly problem: string };

/** Passes a value through a schema. A number that would be rounded is refused, unless the schema ignores it. */
export function fitJson(schema: z.ZodType, value: unknown): Fit {
  const { data, error } = schema.safeParse(value);
  // Parsed again, since zod is slower with messages of one's own.
  if (error) return firstIssue(schema.safeParse(value, { error: ({ input }) => whyRefused(input) }).error ?? error);
  // `z.unknown()` lets anything through.
  const kept = findIn(value, whyRefused) && findIn(data, whyRefused);
  if (kept) return { field: fieldPath(kept.path), problem: kept.what };
  // Copied, since it holds the schema's own defaults.
  return { data: copyOf(data) };
}
