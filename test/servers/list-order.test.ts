import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { auctionModule, lot, lots } from '../support/auction.js';
import { codesOf } from '../support/inspect.js';
import { admin, collection } from '../support/ledger.js';
import { pagedIds } from '../support/paging.js';
import { plainModule } from '../support/plain-lots.js';

const LOTS = [
  ['a', 'Hamlet', 'West', '100.00', '0.5', '9007199254740993', '2030-01-01T10:00:00.5Z'],
  ['b', 'aida', 'east', '9.00', '10', '9007199254740992', '2030-01-01T10:00:00Z'],
  ['c', 'Zaide', 'West', null, undefined, null, null],
  ['d', 'Élektra', 'east', '-5.50', '0.05', '-10', '2030-01-01T10:00:00.25Z'],
  ['e', 'eugene', 'West', '25.00', '-0.125', '10', '2029-12-31T23:59:59.999Z'],
  ['f', 'AIDA', 'east', null, '0.500', '9', null],
  ['g', 'Œdipe', 'West', '-40.00', '9.99', '-9', '2030-01-01T10:00:01Z'],
  ['h', '', 'east', '25.00', undefined, '0', '2030-01-01T10:00:00.000Z'],
  ['i', 'Otello', 'West', '0.00', '-2', null, '2031-01-01T00:00:00Z'],
] as const;

/** Null is lowest, and ties go by id, in the direction of the last sort field. */
const ORDERS = Object.entries({
  cheapest: 'cfgdibeha',
  dearest: 'ahebidgfc',
  fromA: 'hbfdeagic',
  fromZ: 'cigaedfbh',
  lightest: 'chiedafgb',
  highestSerial: 'abefhgdic',
  closingFirst: 'cfebhdagi',
  catalogue: 'hbdfaeigc',
});

let app: TestApp;

const order = async (field: string, first: number, filters?: string): Promise<string> =>
  (await pagedIds(app, field, first, filters)).join('');

beforeAll(async () => {
  app = await startTestApp({ modules: [auctionModule, plainModule], roles: ['gateway', 'relay', 'projector'] });
  for (const [id, title, room, estimate, carats, serial, closesAt] of LOTS) {
    await app.send(lot.commands.enter(id, { title, room, estimate, serial, closesAt, ...(carats && { carats }) }));
  }
  await app.caughtUp();
});
afterAll(() => app?.dispose());

describe.each([1, 2, 20])('in pages of %i', (first) => {
  test.each(ORDERS)('the list %s is in order', async (name, expected) => {
    expect(await order(name, first)).toBe(expected);
  });

  test.each(ORDERS)('the list %s is in the same order for a projection with no row', async (name, expected) => {
    expect(await order('plain', first, `list: "${name}"`)).toBe(expected);
  });

  test('a filtered list is in order', async () => {
    expect(await order('cheapest', first, 'room: "West"')).toBe('cgiea');
    expect(await order('dearest', first, 'room: "east"')).toBe('hbdf');
  });
});

test("each edge's cursor leads to the rows behind it", async () => {
  const { edges } = (await app.data('{ dearest { edges { cursor node { id } } } }')).dearest;
  expect(edges).toHaveLength(LOTS.length);
  for (const [at, { cursor }] of edges.entries()) {
    const { nodes } = (await app.data(`{ dearest(after: "${cursor}") { nodes { id } } }`)).dearest;
    expect(nodes).toEqual(edges.slice(at + 1).map(({ node }) => node));
  }
});

test('a cursor of a list of titles is refused by a list of amounts', async () => {
  const { endCursor } = (await app.data('{ fromA(first: 2) { pageInfo { endCursor } } }')).fromA.pageInfo;
  expect(codesOf(await app.request(`{ dearest(after: "${endCursor}") { nodes { id } } }`))).toEqual(['BAD_USER_INPUT']);
});

test('a subscription begins with the first page in order, and a changed row moves in the list', async () => {
  const { messages } = app.subscribe('subscription { dearest(room: "West") { id estimate } }');
  const heard = () => messages.map(({ data }) => `${data.dearest.id} ${data.dearest.estimate}`);
  await eventually(() => expect(heard()).toEqual(['a 100.00', 'e 25.00', 'i 0.00', 'g -40.00', 'c null']));

  await app.send(lot.commands.value('g', { estimate: '1000.00' }));
  await eventually(() => expect(heard().slice(5)).toEqual(['g 1000.00']));
  expect(await order('dearest', 2)).toBe('gahebidfc');

  await app.send(lot.commands.value('g', { estimate: '-40.00' }));
  await app.caughtUp();
  expect(await order('dearest', 2)).toBe('ahebidgfc');
});

test('reconciliation finds a row that has lost its sort keys, and puts it back in order', async () => {
  await (await collection(app, 'rows.lots.1')).updateOne({ _id: 'a' }, { $unset: { order: 1 } });
  expect(await order('dearest', 20)).toBe('hebidgfca');
  expect(await admin(app, 'mutation { reconcile(repair: true) { repaired } }')).toEqual({ reconcile: { repaired: 1 } });
  expect(await order('dearest', 20)).toBe('ahebidgfc');
});

test('lists are in the same order while their indexes are missing', async () => {
  await (await collection(app, 'rows.lots.1')).dropIndexes();
  for (const [name, expected] of ORDERS) expect([name, await order(name, 2)]).toEqual([name, expected]);
});

test('lists are in the same order after a rebuild', async () => {
  await admin(app, 'mutation { rebuild(projection: "lots") { generation } }');
  await eventually(() => expect(app.app.rows.generationOf(lots).generation).toBe(2), 90_000);
  for (const [name, expected] of ORDERS) expect([name, await order(name, 2)]).toEqual([name, expected]);
});
