import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { parseValue } from 'graphql';
import { fromCents, Money, money, toCents } from 'tidemark';

test('any amount survives the way to text and back', async () => {
  const cents = fc.bigInt({ min: -(10n ** 31n), max: 10n ** 31n });
  const survives = (amount: bigint): boolean =>
    toCents(fromCents(amount)) === amount && money().safeParse(fromCents(amount)).success;
  await fc.assert(fc.property(cents, survives), { seed: 1 });
});

test('any number that is accepted keeps its cents', async () => {
  const cents = fc.bigInt({ min: 0n, max: 10n ** 15n - 1n });
  await fc.assert(
    fc.property(cents, (amount) => Money.parseValue(Number(fromCents(amount))) === fromCents(amount)),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  ['5', '5.00'],
  ['0.5', '0.50'],
  ['-0.05', '-0.05'],
  ['-0', '0.00'],
  ['007.10', '7.10'],
  [129.99, '129.99'],
])('%j is the amount %s', (given, amount) => {
  expect(Money.parseValue(given)).toBe(amount);
});

test.each([['1.005'], [1.005], [0.1 + 0.2], ['1e3'], [''], [' 1'], ['1,00'], [NaN], [true], [['1']], [null]])(
  '%j is not an amount',
  (given) => {
    expect(() => Money.parseValue(given)).toThrow('expected an amount with at most two decimals, such as "129.99"');
  },
);

test('a large amount is refused as a number, and exact as a literal', () => {
  expect(() => Money.parseValue(1e13)).toThrow('a number this large may have lost its cents; send it as a string');
  expect(Money.parseLiteral(parseValue('90071992547409.93'))).toBe('90071992547409.93');
});
