import { describe, expect, test } from '@jest/globals';
import { printType } from 'graphql';
import { DateTime, defineModule, defineProjection, list, mutation, objectType, resolversFor, row } from 'tidemark';
import { column, defineSource, defineTable, defineTableProjection, many } from 'tidemark/postgres';
import { z } from 'zod';
import { appSchema } from '../../src/app/schema.js';
import { book, books, libraryModule, shelves } from '../support/library.js';

const schemaWith = (...resolvers) => appSchema([defineModule({ name: 'trial', resolvers })]);
const shown = (schema, name: string) => printType(schema.getType(name)).replace(/\s+/g, ' ');
const bare = (schema, name: string) => shown(schema, name).replace(/""".*?""" /g, '');

describe('the schema of a library', () => {
  const schema = appSchema([libraryModule]);

  test('has only the fields that are named, with the types, descriptions and deprecations of the row', () => {
    expect(bare(schema, 'Book')).toBe(
      'type Book implements Row { lastAppliedVersion: Int! revision: String! id: ID! title: String! genre: BookGenre! ' +
        'deposit: Money! weight: Decimal barcode: BigInteger copies: Int! authors: [BookAuthors!]! format: BookFormat! ' +
        'ownerNote: String! isbn10: String @deprecated(reason: "Use barcode.") shelf: Shelf sequels: [Book] loudTitle: String! }',
    );
    expect(shown(schema, 'Book')).toMatch(/^"""One title\.""" .* """As on its cover\.""" title/);
    expect(bare(schema, 'BookGenre')).toBe('enum BookGenre { NON_FICTION SCI_FI }');
    expect(bare(schema, 'BookFormat')).toBe('union BookFormat = BookFormatPaper | BookFormatAudioBook');
  });

  test("has only the commands that are named, with their schemas' fields", () => {
    expect(bare(schema, 'Mutation')).toBe(
      'type Mutation { addBook( commandId: ID input: AddBookInput! ): BookPayload! ' +
        'retitleBook( expectedVersion: Int commandId: ID id: ID! title: String! ): BookPayload! ' +
        'valueBook( commandId: ID bookId: ID! percent: Int! ): Valuation! }',
    );
    expect(bare(schema, 'AddBookInput')).toBe(
      'input AddBookInput { title: String! shelfId: ID! genre: BookGenre! deposit: Money! weight: Decimal ' +
        'barcode: BigInteger copies: Int sequelIds: [ID!] authors: [AddBookAuthorsInput!]! }',
    );
  });

  test('offers no filter on a field that it does not expose, unless that is asked for', () => {
    expect(bare(schema, 'Query')).toContain('books(first: Int = 20, after: String, genre: BookGenre): BookConnection!');
    expect(bare(schema, 'Subscription')).toContain('bookChanged(genre: BookGenre, shelfId: ID!): Book');
  });
});

function typeWith(shape, name = 'Thing') {
  const things = defineProjection({ name: 'things', version: 1, from: book, row: z.object(shape), evolve: {} });
  return objectType(name, things, { expose: Object.keys(shape) });
}

test('lists, a tree and a scalar of choice keep their form', () => {
  const tree = z.object({
    get branches() {
      return z.array(tree);
    },
  });
  const shape = {
    grid: z.array(z.array(z.int())),
    gaps: z.array(z.string().nullable()).optional(),
    when: z.string().meta({ scalar: DateTime }),
    tree,
  };
  const schema = schemaWith(resolversFor(typeWith(shape), { access: 'public', query: { thing: row() } }));
  expect(bare(schema, 'Thing')).toContain('grid: [[Int!]!]! gaps: [String] when: DateTime! tree: ThingTree!');
  expect(bare(schema, 'ThingTree')).toBe('type ThingTree { branches: [ThingTree!]! }');
});

test('a table projection gets its types from its columns', () => {
  const { text, integer, bigint, numeric, oneOf, timestamptz } = column;
  const source = defineSource({ name: 'farm' });
  const field = defineTable(source, 'field', {
    key: 'code',
    columns: { code: text(), hectares: numeric(4).meta({ description: 'Surveyed.' }), crop: oneOf(['winter_wheat']) },
  });
  const harvest = defineTable(source, 'harvest', {
    key: 'number',
    columns: {
      number: integer(),
      field_code: text(),
      grams: bigint(),
      price: numeric(2).nullable(),
      at: timestamptz(),
    },
  });
  const nest = { harvests: many(harvest, 'field_code') };
  const fields = defineTableProjection({ name: 'fields', version: 1, root: field, nest });
  const Field = objectType('Plot', fields, { expose: ['code', 'hectares', 'crop', 'harvests'] });
  const schema = schemaWith(resolversFor(Field, { access: 'public', query: { plot: row() } }));
  expect(shown(schema, 'Plot')).toContain('code: ID! """Surveyed.""" hectares: Decimal! crop: PlotCrop!');
  expect(bare(schema, 'PlotHarvests')).toBe(
    'type PlotHarvests { number: Int! fieldCode: ID! grams: BigInteger! price: Money at: DateTime! }',
  );
});

test.each([
  [z.record(z.string(), z.int()), 'Thing.odd is of the zod type record, which has no GraphQL form.'],
  [z.array(z.object({ pair: z.tuple([z.int()]) })), 'Thing.odd.pair is of the zod type tuple'],
  [z.unknown(), 'Thing.odd is of the zod type unknown'],
  [z.union([z.string(), z.int()]), 'Thing.odd is a union with no discriminator'],
  [z.enum(['1st']), 'Thing.odd is an enum with the value "1st"'],
  [z.enum(['a-b', 'a_b']), 'Thing.odd is an enum with the value "a_b"'],
  [z.object({}), 'Thing.odd is an object with no fields'],
  [z.object({ 'a b': z.int() }), 'Thing.odd.a b is a name with other than letters'],
  [z.date(), 'The field odd of things must be plain JSON'],
  [z.string().transform(Number), 'The field odd of things must be plain JSON'],
])('a field with no GraphQL form is refused by name: %#', (odd, message) => {
  expect(() => typeWith({ odd })).toThrow(message);
});

describe('a mistake stops the start:', () => {
  const Book = () => objectType('Book', books, { expose: ['title'] });
  const access = 'signed-in';
  const { retitle } = book.commands;

  test.each<[string, () => unknown]>([
    ['Query.book has no access rule', () => schemaWith(resolversFor(Book(), { query: { book: row() } }))],
    ['Book has no field titel', () => objectType('Book', books, { expose: ['titel'] })],
    ['The row of things declares revision', () => typeWith({ revision: z.string() })],
    ['needs a row', () => defineProjection({ name: 'things', version: 1, from: book, evolve: {} })],
    ['all reads the list oldest', () => resolversFor(Book(), { access, query: { all: list('oldest') } })],
    [
      'all filters on title',
      () => resolversFor(Book(), { access, query: { all: list('newest', { filters: ['title'] }) } }),
    ],
    [
      'rename would have two arguments named title',
      () => resolversFor(Book(), { access, mutation: { rename: mutation(retitle, { id: 'title' }) } }),
    ],
    [
      'whose id need not be that of a row of shelves',
      () => resolversFor(objectType('Shelf', shelves, { expose: [] }), { access, mutation: { retitle } }),
    ],
  ])('%s', (message, make) => expect(make).toThrow(message));
});
