import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { fromCents } from 'tidemark';
import { MAX_KEY_LENGTH, sortKey, type KeyKind } from '../../src/rows/sort-key.js';

const RUNS = { seed: 1, numRuns: 1000 };
const MAX_SCALE = 12;

/** As MongoDB compares the keys: by their bytes in UTF-8. */
function compareKeys(kind: KeyKind, one: string, other: string): number {
  const bytesOf = (value: string): Buffer => Buffer.from(sortKey(kind, value) as string);
  return Buffer.compare(bytesOf(one), bytesOf(other));
}

const compareValues = <Value>(one: Value, other: Value): number => (one < other ? -1 : one > other ? 1 : 0);

function expectAscending(kind: KeyKind, values: readonly string[]): void {
  expect(values.slice(1).filter((value, at) => compareKeys(kind, values[at]!, value) >= 0)).toEqual([]);
}

/** Small ones often tie or share their first digits, and large ones differ in length. */
const integers = fc.oneof(
  fc.bigInt({ min: -120n, max: 120n }),
  fc.tuple(fc.bigInt({ min: -999n, max: 999n }), fc.nat(27)).map(([digits, zeros]) => digits * 10n ** BigInt(zeros)),
  fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }),
);

const decimals = fc.tuple(integers, fc.nat(MAX_SCALE)).map(([units, scale]) => {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  const unsigned = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  return { text: units < 0n ? `-${unsigned}` : unsigned, value: units * 10n ** BigInt(MAX_SCALE - scale) };
});

const instants = fc
  .tuple(
    fc.integer({ min: -5000, max: 5000 }),
    fc.constantFrom(1, 250, 1000, 3_600_000),
    fc.integer({ min: -9, max: 9 }),
  )
  .map(([steps, step, hours]) => {
    const value = Date.UTC(2030, 0, 1) + steps * step;
    const local = new Date(value + hours * 3_600_000).toISOString().replace(/\.?0*Z$/, '');
    return { text: local + (hours === 0 ? 'Z' : `${hours < 0 ? '-' : '+'}0${Math.abs(hours)}:00`), value };
  });

test.each<[string, fc.Arbitrary<{ text: string; value: bigint | number }>]>([
  ['amounts', integers.map((value) => ({ text: fromCents(value), value }))],
  ['big integers', integers.map((value) => ({ text: String(value), value }))],
  ['decimals of different scales', decimals],
  ['instants in any zone and with any decimals', instants],
])('%s sort by value', async (_, values) => {
  await fc.assert(
    fc.property(values, values, (one, other) => {
      expect(compareKeys('form', one.text, other.text)).toBe(compareValues(one.value, other.value));
    }),
    RUNS,
  );
});

test('numbers ascend through zero, and past nine and ninety-nine digits', () => {
  const lengths = [9, 10, 99, 100].flatMap((length) => ['1'.repeat(length), '9'.repeat(length)]);
  const positive = ['0.001', '0.01', '0.1', '1', '1.05', '1.5', '9.00', '25.00', '100.00', ...lengths];
  expectAscending('form', [...positive.map((value) => `-${value}`).reverse(), '0', ...positive]);
});

test.each([
  ['0', '-0.00'],
  ['1.5', '1.500'],
  ['-7', '-007.0'],
])('%s ties with %s', (one, other) => {
  expect(sortKey('form', one)).toBe(sortKey('form', other));
});

test.each<KeyKind>(['text', 'form'])('under the kind %s, words sort as a dictionary has them', async (kind) => {
  const words = fc.string({ unit: fc.constantFrom(...'aAáÄbBcçÇeéÈnñoÖøsSßuüzZž '), maxLength: 5 });
  const dictionary = new Intl.Collator('en', { sensitivity: 'base' });
  await fc.assert(
    fc.property(words, words, (one, other) => {
      expect(compareKeys(kind, one, other)).toBe(Math.sign(dictionary.compare(one, other)));
    }),
    RUNS,
  );
  expectAscending(kind, ['', 'aida', 'Élektra', 'eugene', 'Hamlet', 'Łódź', 'Lulu', 'Œdipe', 'Otello', 'Zaide']);
});

test('an accent counts the same whether it is part of its letter or follows it', () => {
  expect(sortKey('text', 'e\u0301cole')).toBe(sortKey('text', '\u00e9cole'));
});

test('digits in a field of text sort as text', () => {
  expectAscending('text', ['100', '25', '9']);
});

test('with no schema to go by, numbers come before words', () => {
  expectAscending('form', ['', '-1', '9', '100', '12 Angry Men', 'aida']);
});

test('the key of a long text is cut, and never through a character', () => {
  const start = 'a'.repeat(MAX_KEY_LENGTH - 1);
  expect(sortKey('text', `${start}bc`)).toBe(`${start}b`);
  expect(sortKey('text', `${start}🎭`)).toBe(start);
});

test.each([null, 7, -0.5, true])('%s is its own key', (value) => {
  expect([sortKey('text', value), sortKey('form', value)]).toEqual([value, value]);
});

test('keys are made as those already stored were', () => {
  const values = ['129.90', '-129.90', '0', '2030-01-01T11:00:00.50+01:00', 'Straße'];
  expect(values.map((value) => sortKey('form', value))).toEqual([
    '2131299',
    '1868700~',
    '210',
    '32030-01-01t10:00:00.5',
    '3strasse',
  ]);
  expect(sortKey('text', 'Élektra')).toBe('elektra');
});
