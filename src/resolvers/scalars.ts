import { GraphQLScalarType, Kind } from 'graphql';
import { GraphQLDateTimeISO, GraphQLLocalDate } from 'graphql-scalars';
import { parseMoney } from '../model/money.js';
import { BIG_INTEGER, DECIMAL } from '../model/values.js';

const TWO_DECIMALS = /^-?\d+\.\d\d$/;

/** Resolvers get, and return, a string with two decimals. */
export const Money = new GraphQLScalarType<string, string>({
  name: 'Money',
  description:
    'An exact amount with two decimals. Reads as a string ("155.97"); accepts a string or a number. More decimals are refused.',
  serialize: (value) => (typeof value === 'string' && TWO_DECIMALS.test(value) ? value : parseMoney(value)),
  parseValue: parseMoney,
  // A literal's own digits are used, so it is exact however large.
  parseLiteral: (node) =>
    parseMoney(node.kind === Kind.STRING || node.kind === Kind.INT || node.kind === Kind.FLOAT ? node.value : null),
});

/** Resolvers get a string in UTC, and return a string or a `Date`. */
export const DateTime = new GraphQLScalarType<string, string>({
  name: 'DateTime',
  description: 'An RFC 3339 instant.',
  serialize: (value) => (typeof value === 'string' ? value : GraphQLDateTimeISO.serialize(value)),
  parseValue: (value) => GraphQLDateTimeISO.parseValue(value).toISOString(),
  parseLiteral: (node) => GraphQLDateTimeISO.parseLiteral(node).toISOString(),
});

/** The scalar `Date`. Resolvers get, and return, a string. */
export const Day = new GraphQLScalarType({
  ...GraphQLLocalDate.toConfig(),
  name: 'Date',
  description: 'A calendar day, YYYY-MM-DD.',
});

/** More significant digits than this may have been lost when JSON's number was read. */
const EXACT_DIGITS = 15;

function exactScalar(name: string, description: string, pattern: RegExp): GraphQLScalarType<string, string> {
  const parse = (value: unknown): string => {
    const text =
      typeof value === 'number' || typeof value === 'bigint' || typeof value === 'string' ? String(value) : '';
    if (!pattern.test(text)) throw new RangeError(`expected a ${name}, in plain digits`);
    if (typeof value === 'number' && text.replace(/^[-0.]+|\./g, '').length > EXACT_DIGITS) {
      throw new RangeError('a number this long may have lost digits; send it as a string');
    }
    return text;
  };
  return new GraphQLScalarType({
    name,
    description: `${description} Reads as a string; accepts a string or a number.`,
    serialize: parse,
    parseValue: parse,
    parseLiteral: (node) =>
      parse(node.kind === Kind.STRING || node.kind === Kind.INT || node.kind === Kind.FLOAT ? node.value : null),
  });
}

/** Resolvers get, and return, a string. */
export const Decimal = exactScalar('Decimal', 'An exact number with any number of decimals.', DECIMAL);

/** Resolvers get, and return, a string. */
export const BigInteger = exactScalar('BigInteger', 'A whole number of any size.', BIG_INTEGER);
