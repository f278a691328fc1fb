import { z } from 'zod';
import { withKind } from './schema-kind.js';

/** Below this, a double holds every amount with two decimals closely enough to print it back as it was written. */
const MAX_EXACT_NUMBER = 1e13;
const AMOUNT = /^(-?)(\d{1,30})(?:\.(\d{1,2}))?$/;

/** The exact number of cents in an amount such as `"129.99"`. */
export function toCents(amount: string): bigint {
  const match = AMOUNT.exec(amount);
  if (!match) throw new RangeError('expected an amount with at most two decimals, such as "129.99"');
  const [, sign, whole, decimals = ''] = match;
  return BigInt(`${sign}${whole}${decimals.padEnd(2, '0')}`);
}

/** The amount, with two decimals, that is this many cents. */
export function fromCents(cents: bigint): string {
  const text = (cents < 0n ? -cents : cents).toString().padStart(3, '0');
  return `${cents < 0n ? '-' : ''}${text.slice(0, -2)}.${text.slice(-2)}`;
}

/** Brings a caller's string or number to the form with two decimals, or throws if that would change it. */
export function parseMoney(value: unknown): string {
  if (typeof value === 'number' && Math.abs(value) >= MAX_EXACT_NUMBER) {
    throw new RangeError('a number this large may have lost its cents; send it as a string');
  }
  return fromCents(toCents(typeof value === 'string' || typeof value === 'number' ? String(value) : ''));
}

/** The schema of an amount in commands, events and rows: a string with two decimals. */
export function money(): z.ZodString {
  return withKind(
    'money',
    z.string().regex(/^-?(0|[1-9]\d{0,29})\.\d\d$/, {
      error: 'expected an amount with two decimals, such as "129.99"',
      abort: true,
    }),
  );
}
