import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { defineProjection } from 'tidemark';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { parseDemands } from '../../src/queries/consistency.js';
import { Reader } from '../../src/queries/reader.js';
import { Watcher } from '../../src/subscriptions/watcher.js';
import { atlasModule, sheet, sheets } from '../support/atlas.js';

let app: TestApp;

beforeAll(async () => {
  app = await startTestApp({ modules: [atlasModule], env: { KAFKA_PARTITIONS: '1' } });
  for (const region of ['coast', 'hills']) {
    await app.send(sheet.commands.survey(region, { region, legendLength: 1, placeCount: 1 }));
  }
  await app.caughtUp();
});
afterAll(() => app.dispose());

const reader = () => new Reader(app.app.rows, { sub: 'ann', roles: [] }, parseDemands('ann', undefined, undefined));
const page = async (args: object) => reader().page(sheets, 'all', args);
const watch = async (args: object) => new Watcher(reader()).list(sheets, 'all', args);

class Coastal {
  get region(): string {
    return 'coast';
  }
}

class Detailed extends Coastal {
  get scale(): number {
    return 25_000;
  }
}

describe.each([
  ['read.page', page],
  ['watch.list', watch],
])('%s', (_, list) => {
  test.each([
    ['regoin', { regoin: 'coast' }],
    ['legend', { region: 'coast', legend: 'x' }],
    ['last', { last: null }],
    ['scale', new Detailed()],
  ])('refuses %s, which the list does not declare', async (name, args) => {
    await expect(list(args)).rejects.toThrow(
      `The list all of sheets has no argument ${name}; expected first, after, region.`,
    );
  });

  test.each([[['coast']], [{ $ne: null }], [new Date(0)], [NaN]])('refuses %p as a filter', async (region) => {
    await expect(list({ region })).rejects.toMatchObject({ extensions: { code: 'BAD_USER_INPUT', field: 'region' } });
  });
});

test('a filter that a class gives through a getter is applied', async () => {
  expect((await page(new Coastal())).nodes.map(({ id }) => id)).toEqual(['coast']);
});

test('watch.list refuses a cursor', async () => {
  const after = (await page({ first: 1 })).pageInfo.endCursor;
  await expect(watch({ after })).rejects.toMatchObject({ extensions: { code: 'BAD_USER_INPUT', field: 'after' } });
});

test('requests that share a read each get a row of their own', async () => {
  const [mine, yours] = await Promise.all([reader().row(sheets, 'coast'), reader().row(sheets, 'coast')]);
  mine!.places.pop();
  expect(yours!.places).toHaveLength(1);
});

test.each([
  ['lists.all', { lists: { all: { filter: ['region'], sort: { region: 'asc' } } } }],
  ['lists.all.sort.region', { lists: { all: { sort: { region: 'DESC' } } } }],
  ['lists.all.filters', { lists: { all: { filters: 'region' } } }],
  ['lists.all.filters', { lists: { all: { filters: ['region', 'region'] } } }],
  ['lists.all.filters[0]', { lists: { all: { filters: ['first'] } } }],
  ['lists.all.filters[0]', { lists: { all: { filters: ['place.name'] } } }],
  ['access', { access: { owner: 'region', role: ['surveyor'] } }],
])('a projection with a mistake at %s is refused: %j', (place, mistaken) => {
  const base = { name: 'index', version: 1, from: sheet, initial: () => ({ region: '' }), evolve: {} };
  expect(() => defineProjection({ ...base, ...(mistaken as object) })).toThrow(`has a mistake at ${place}.`);
});
