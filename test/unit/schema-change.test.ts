import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { whyNotAccepted } from '../../src/domain/schema-change.js';

function change(before, after) {
  const [was, is] = [before, after].map((shape) => z.toJSONSchema(z.object(shape), { io: 'input' }));
  return whyNotAccepted(was, is);
}

const tagged = (...tags) =>
  z.discriminatedUnion(
    'tag',
    tags.map((tag) => z.object({ tag: z.literal(tag) })),
  );
const tree = (value) => {
  const node = z.object({
    value,
    get children() {
      return z.array(node);
    },
  });
  return node;
};

test.each([
  ['an optional field', {}, { a: z.string().optional() }],
  ['a field with a default', {}, { a: z.string().default('x') }],
  ['a field that may now be null', { a: z.string() }, { a: z.string().nullable() }],
  ['a wider number', { a: z.int().positive() }, { a: z.number().min(0) }],
  ['another value in an enum', { a: z.enum(['x']) }, { a: z.enum(['x', 'y']) }],
  ['another branch in a union', { a: tagged('x', 'y') }, { a: tagged('y', 'z', 'x') }],
  ['a description', { a: z.string() }, { a: z.string().describe('A.') }],
  ['a recursive shape that is as it was', { a: tree(z.int()) }, { a: tree(z.int()) }],
])('stored events fit %s', (_, before, after) => {
  expect(change(before, after)).toBeUndefined();
});

test.each([
  ['a is now required', {}, { a: z.string() }],
  ['a was removed', { a: z.string() }, {}],
  ['a was string and is now integer', { a: z.string() }, { a: z.int() }],
  ['a was null and is now string', { a: z.string().nullable() }, { a: z.string() }],
  ['a allows fewer values', { a: z.enum(['x', 'y']) }, { a: z.enum(['x']) }],
  ['a has a new or tighter exclusiveMinimum', { a: z.int().min(0) }, { a: z.int().positive() }],
  ['a has a new or tighter pattern', { a: z.string() }, { a: z.string().regex(/x/) }],
  ['a has another default', { a: z.string().default('x') }, { a: z.string().default('y') }],
  ['a[0].b is now required', { a: z.array(z.object({})) }, { a: z.array(z.object({ b: z.int() })) }],
  ['a.tag allows fewer values', { a: tagged('x', 'y') }, { a: tagged('x', 'z') }],
  ['a.* was string and is now integer', { a: z.record(z.string(), z.string()) }, { a: z.record(z.string(), z.int()) }],
  ['value was integer and is now string', { a: tree(z.int()) }, { a: tree(z.string()) }],
])('stored events do not fit when %s', (problem, before, after) => {
  expect(change(before, after)).toContain(problem);
});
