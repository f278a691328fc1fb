import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { money, type ListDefinition } from 'tidemark';
import { z } from 'zod';
import { forgottenVersion, shapeChanges, shapeOf } from '../../src/domain/projection-shape.js';
import { modelOf } from '../support/shapes.js';

const rowChanges = (before: z.ZodRawShape | undefined, after: z.ZodRawShape | undefined): string[] =>
  shapeChanges(shapeOf(modelOf(before)), shapeOf(modelOf(after)));

const listChanges = (before: Record<string, ListDefinition>, after: Record<string, ListDefinition>): string[] =>
  shapeChanges(shapeOf(modelOf(undefined, before)), shapeOf(modelOf(undefined, after)));

test('a shape gives each field by its path, and each list', () => {
  const fields = {
    price: money().nullable(),
    colour: z.enum(['white', 'red']).optional(),
    grapes: z.array(z.object({ share: z.number() })),
    bottles: z.int().default(0),
  };
  expect(shapeOf(modelOf(fields, { all: {}, cheap: { filters: ['colour'], sort: { price: 'asc' } } }))).toEqual({
    row: {
      price: 'money or null',
      colour: 'enum (red, white) or missing',
      grapes: 'array',
      'grapes[]': 'object',
      'grapes[].share': 'float',
      bottles: 'int with a default',
    },
    lists: { all: 'filtered by nothing and sorted by id', cheap: 'filtered by colour and sorted by price asc' },
  });
});

test('a renamed field is named as gone and as new', () => {
  expect(rowChanges({ year: z.int() }, { vintage: z.int() })).toEqual([
    'the field year is gone',
    'the field vintage is new',
  ]);
});

test.each<[string, z.ZodType, z.ZodType]>([
  ['it was text, and is now money', z.string(), money()],
  ['it was int or null, and is now int', z.int().nullable(), z.int()],
  ['it was int or missing, and is now int', z.int().optional(), z.int()],
  ['it was enum (red), and is now enum (red, white)', z.enum(['red']), z.enum(['red', 'white'])],
  ['it[].share is new', z.array(z.object({})), z.array(z.object({ share: z.int() }))],
  ['it.* was int, and is now float', z.record(z.string(), z.int()), z.record(z.string(), z.number())],
  ['it[1] is new', z.tuple([z.int()]), z.tuple([z.int(), z.int()])],
  ['it(2) was text, and is now boolean', z.union([z.int(), z.string()]), z.union([z.int(), z.boolean()])],
])('a change is named: %s', (change, before, after) => {
  expect(rowChanges({ it: before }, { it: after })).toEqual([`the field ${change}`]);
});

test('descriptions, checks, and the order of fields and of enum values are no change', () => {
  const before = { name: z.string(), colour: z.enum(['red', 'white']) };
  const after = { colour: z.enum(['white', 'red']), name: z.string().max(80).describe('On the label.') };
  expect(rowChanges(before, after)).toEqual([]);
});

test('a default that is computed anew at each start is no change', () => {
  const fields = () => ({ label: z.string().default(() => randomUUID()) });
  expect(rowChanges(fields(), fields())).toEqual([]);
});

test('a schema that holds itself has a shape, in which a change is found', () => {
  const blendOf = (share: z.ZodType): z.ZodType =>
    z.object({
      share,
      notes: z.json(),
      get parts() {
        return z.array(blendOf(share));
      },
    });
  expect(rowChanges({ blend: blendOf(z.int()) }, { blend: blendOf(z.int()) })).toEqual([]);
  expect(rowChanges({ blend: blendOf(z.int()) }, { blend: blendOf(money()) })).toContain(
    'the field blend.share was int, and is now money',
  );
});

test('declaring a row for the first time is no change, and nor is leaving it out', () => {
  expect(rowChanges(undefined, { year: z.int() })).toEqual([]);
  expect(rowChanges({ year: z.int() }, undefined)).toEqual([]);
});

test('rows with no recorded shape fit any code', () => {
  expect(shapeChanges(undefined, shapeOf(modelOf({ year: z.int() }, { all: {} })))).toEqual([]);
});

test('a list that is new, gone, filtered or sorted another way is named', () => {
  expect(listChanges({ old: {} }, { young: {} })).toEqual(['the list old is gone', 'the list young is new']);
  expect(
    listChanges({ all: { sort: { year: 'asc' } } }, { all: { filters: ['colour'], sort: { year: 'desc' } } }),
  ).toEqual([
    'the list all was filtered by nothing and sorted by year asc, and is now filtered by colour and sorted by year desc',
  ]);
});

test('the refusal names the projection, its changes and the next version', () => {
  expect(forgottenVersion(modelOf({}, {}, 3), ['the field year is gone', 'the list all is new'])).toBe(
    'The projection wines has changed, but its version is still 3: the field year is gone; the list all is new. Raise its version to 4.',
  );
});
