import { expect, test } from '@jest/globals';
import { bigInteger, dateTime, decimal, identifier, money } from 'tidemark';
import { z } from 'zod';
import { keyedFieldsOf } from '../../src/rows/keyed-fields.js';
import { modelOf } from '../support/shapes.js';

const LISTS = { all: { filters: ['other'], sort: { field: 'asc' } } } as const;

const keysFor = (field: z.ZodType) => keyedFieldsOf(modelOf({ field, other: z.string() }, LISTS));

test.each(
  Object.entries({
    'an amount': money(),
    'an amount with a check, a description and a default': money().refine(Boolean).describe('Net.').default('0.00'),
    'a decimal that may be null': decimal().nullable(),
    'a big integer': bigInteger(),
    'an instant': dateTime(),
    'an instant of one width in any zone': z.iso.datetime({ precision: 3, offset: true }),
    'a union': z.union([money(), z.literal('on request')]),
  }),
)('%s is keyed by its form', (_, field) => {
  expect(keysFor(field)).toEqual({ field: 'form' });
});

test.each(
  Object.entries({ text: z.string(), 'an id': identifier(), 'an enum of mixed case': z.enum(['red', 'White']) }),
)('%s is keyed as text', (_, field) => {
  expect(keysFor(field)).toEqual({ field: 'text' });
});

test.each(
  Object.entries({
    'a number': z.number(),
    'a boolean': z.boolean(),
    'a day': z.iso.date(),
    'an instant of one width in UTC': z.iso.datetime({ precision: 3 }),
    'an enum in capitals': z.enum(['RED', 'WHITE']),
  }),
)('%s needs no key', (_, field) => {
  expect(keysFor(field)).toEqual({});
});

test('with no row, each sorted field is keyed by its form', () => {
  expect(keyedFieldsOf(modelOf(undefined, LISTS))).toEqual({ field: 'form' });
});
