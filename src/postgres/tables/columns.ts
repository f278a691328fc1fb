import { z } from 'zod';
import { checkRow } from '../../data/check-row.js';
import { money } from '../../model/money.js';
import { bigInteger, dateTime, decimal } from '../../model/values.js';
import { decimalFromBytes, withScale } from './decimals.js';
import { dayFromEpoch, instantFromMicros, parseDay, parseInstant } from './times.js';

/** How a connector writes `NUMERIC`: as base64 bytes or as digits. A string alone does not tell which. */
export type DecimalMode = 'precise' | 'string';

interface Codec<Value> {
  /** The names that PostgreSQL's `format_type` may give the column. */
  readonly sqlType: RegExp;
  readonly declared: string;
  /** Both throw for a value that does not fit. */
  fromText(text: string): Value;
  fromRecord(value: unknown, decimals: DecimalMode): Value;
}

/** The declared type of a column. It alone decides how a value is read, from Debezium and from PostgreSQL alike. */
export class Column<Value = unknown> {
  constructor(
    readonly codec: Codec<Value>,
    /** Of its values in a row. It gives their GraphQL type and their order. */
    readonly schema: z.ZodType,
    readonly isNullable = false,
  ) {}

  nullable(): Column<Value | null> {
    return new Column<Value | null>(this.codec, this.schema.nullable(), true);
  }

  /** As zod's: a `description`, a `deprecationReason`, or the `scalar` that a JSON column is shown as. */
  meta(notes: z.GlobalMeta): Column<Value> {
    return new Column(this.codec, this.schema.meta(notes), this.isNullable);
  }
}

function expect(fits: boolean, what: string): asserts fits {
  if (!fits) throw new Error(`expected ${what}`);
}

function textOf(value: unknown): string {
  expect(typeof value === 'string', 'text');
  return value;
}

/** Integers beyond 2^53 arrive as strings of their digits. */
function wholeOf(value: unknown): bigint {
  expect(Number.isSafeInteger(value) || (typeof value === 'string' && /^-?\d+$/.test(value)), 'a whole number');
  return BigInt(value as number | string);
}

function define<Value>(
  declared: string,
  sqlType: RegExp,
  schema: z.ZodType,
  fromText: Codec<Value>['fromText'],
  fromRecord: Codec<Value>['fromRecord'] = (value) => fromText(textOf(value)),
): Column<Value> {
  return new Column({ declared, sqlType, fromText, fromRecord }, schema);
}

const TEXT = /^(text|citext|enum|character( varying)?(\(\d+\))?)$/;

function finite(value: unknown): number {
  expect(Number.isFinite(Number(value)), 'a finite number');
  return Number(value);
}

function integer(value: unknown): number {
  const number = Number(wholeOf(value));
  expect(number >= -(2 ** 31) && number < 2 ** 31, 'an integer of 32 bits');
  return number;
}

export const column = {
  text: (): Column<string> => define('text', TEXT, z.string(), (text) => text),

  /** Text, or a PostgreSQL enum, with one of these values. Give a `z.enum` to share its GraphQL type with a command. */
  oneOf: <const Value extends string>(
    given: readonly Value[] | (z.ZodType<Value> & { options: Value[] }),
  ): Column<Value> => {
    const schema = 'options' in given ? given : z.enum(given);
    const values: readonly string[] = schema.options;
    return define('text', TEXT, schema, (text) => {
      expect(values.includes(text), `one of ${values.join(', ')}`);
      return text as Value;
    });
  },

  uuid: (): Column<string> =>
    define('uuid', /^uuid$/, z.guid(), (text) => {
      expect(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text), 'a UUID');
      return text;
    }),

  boolean: (): Column<boolean> =>
    define(
      'boolean',
      /^boolean$/,
      z.boolean(),
      (text) => text === 'true',
      (value) => {
        expect(typeof value === 'boolean', 'true or false');
        return value;
      },
    ),

  integer: (): Column<number> => define('integer', /^(integer|smallint)$/, z.int32(), integer, integer),

  /** Reads as a string of digits, since a number would not hold it. */
  bigint: (): Column<string> => {
    const digits = (value: unknown): string => String(wholeOf(value));
    return define('bigint', /^bigint$/, bigInteger(), digits, digits);
  },

  double: (): Column<number> => define('double precision', /^double precision$/, z.number(), finite, finite),

  /** Reads as a string with this many decimals. Omit the scale for a column that was made without one. */
  numeric: (scale?: number): Column<string> =>
    define(
      scale === undefined ? 'numeric' : `numeric(…,${scale})`,
      scale === undefined ? /^numeric$/ : new RegExp(`^numeric\\(\\d+,${scale}\\)$`),
      scale === 2 ? money() : decimal(),
      (text) => withScale(text, scale),
      (value, decimals) => {
        if (decimals === 'string') return withScale(textOf(value), scale);
        const struct = scale === undefined ? (value as { scale: unknown; value: unknown }) : { scale, value };
        return withScale(decimalFromBytes(textOf(struct.value), integer(struct.scale)), scale);
      },
    ),

  /** Reads as YYYY-MM-DD. */
  date: (): Column<string> => define('date', /^date$/, z.iso.date(), parseDay, (value) => dayFromEpoch(integer(value))),

  /** Reads as RFC 3339 with six decimals, taken as UTC. Up to a precision of 3, Debezium sends milliseconds. */
  timestamp: (precision = 6): Column<string> =>
    define(
      `timestamp(${precision})`,
      precision > 3 ? /^timestamp(\([4-6]\))? without time zone$/ : /^timestamp\([0-3]\) without time zone$/,
      dateTime(),
      (text) => parseInstant(`${text}Z`),
      (value) => instantFromMicros(wholeOf(value) * (precision > 3 ? 1n : 1000n)),
    ),

  /** Reads as RFC 3339 in UTC, with six decimals. */
  timestamptz: (): Column<string> =>
    define('timestamptz', /^timestamp(\(\d\))? with time zone$/, dateTime(), parseInstant),

  json: (): Column<unknown> =>
    define('json or jsonb', /^jsonb?$/, z.unknown(), (text) => {
      const value: unknown = JSON.parse(text);
      checkRow(value);
      return value;
    }),
};
