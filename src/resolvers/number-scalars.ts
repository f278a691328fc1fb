import { GraphQLScalarType, Kind } from 'graphql';
import { BIG_INTEGER, DECIMAL } from '../model/values.js';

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
