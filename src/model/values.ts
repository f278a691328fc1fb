import { z } from 'zod';
import { withKind } from './schema-kind.js';

export const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;
export const BIG_INTEGER = /^(0|-?[1-9]\d*)$/;

/** The schema of an exact number with any number of decimals, as a string such as `"-0.0375"`. */
export function decimal(): z.ZodString {
  return withKind('decimal', z.string().regex(DECIMAL, { error: 'expected a number such as "0.0375"', abort: true }));
}

/** The schema of a whole number of any size, as a string of digits. */
export function bigInteger(): z.ZodString {
  return withKind('bigInteger', z.string().regex(BIG_INTEGER, { error: 'expected a whole number', abort: true }));
}

/** The schema of an instant, as RFC 3339 text in UTC. An event's `time` is one. */
export function dateTime(): z.ZodISODateTime {
  return z.iso.datetime();
}
