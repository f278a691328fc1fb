import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineModule, list, objectType, resolversFor } from 'tidemark';
import { column, defineSource, defineTable, defineTableProjection } from 'tidemark/postgres';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { pagedIds } from '../support/paging.js';
import { sql } from '../support/postgres.js';

const TABLE = 'CREATE TABLE cheese (id integer PRIMARY KEY, name text NOT NULL, price numeric(9,2), batch bigint)';

const source = defineSource({ name: 'dairy', migrations: [{ name: 'cheese', sql: TABLE }] });
const cheeses = defineTableProjection({
  name: 'cheeses',
  version: 1,
  root: defineTable(source, 'cheese', {
    key: 'id',
    columns: {
      id: column.integer(),
      name: column.text(),
      price: column.numeric(2).nullable(),
      batch: column.bigint().nullable(),
    },
  }),
  lists: {
    all: {},
    lastFirst: { sort: { id: 'desc' } },
    byName: { sort: { name: 'asc' } },
    dearest: { sort: { price: 'desc' } },
    byBatch: { sort: { batch: 'asc' } },
  },
});
const resolvers = resolversFor(objectType('Cheese', cheeses, { expose: ['name'] }), {
  access: 'public',
  query: {
    all: list('all'),
    lastFirst: list('lastFirst'),
    byName: list('byName'),
    dearest: list('dearest'),
    byBatch: list('byBatch'),
  },
});

let app: TestApp;

beforeAll(async () => {
  app = await startTestApp({
    modules: [defineModule({ name: 'dairy', tableProjections: [cheeses], resolvers: [resolvers] })],
    roles: ['gateway', 'relay', 'projector'],
  });
  await sql(
    app.env.POSTGRES_URL,
    `INSERT INTO cheese VALUES (1, 'Gouda', 9.91, 9007199254740993), (2, 'brie', 25.86, 9007199254740992),
      (3, 'Époisses', NULL, -3), (10, 'feta', -1, NULL), (11, 'Comté', 123.86, 95)`,
  );
  await app.caughtUp();
}, 400_000);
afterAll(() => app?.dispose());

test.each([
  ['text sorts alphabetically', 'byName', [2, 11, 3, 10, 1]],
  ['numeric sorts by value', 'dearest', [11, 2, 1, 10, 3]],
  ['bigint sorts by value', 'byBatch', [10, 3, 11, 2, 1]],
  ['an integer key sorts by value', 'lastFirst', [11, 10, 3, 2, 1]],
  ['a list with no sort goes by the value of an integer key', 'all', [1, 2, 3, 10, 11]],
])('%s', async (_, name, ids) => {
  expect(await pagedIds(app, name, 2)).toEqual(ids.map(String));
});
