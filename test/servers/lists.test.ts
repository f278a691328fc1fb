import { afterAll, beforeAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { card, cardsModule } from '../support/cards.js';
import { codesOf, send } from '../support/inspect.js';

const CARDS = `query ($list: String! = "up", $owner: String, $colour: String, $first: Int, $after: String) {
  cards(list: $list, owner: $owner, colour: $colour, first: $first, after: $after) {
    edges { cursor node { id } }
    pageInfo { hasNextPage endCursor }
  }
}`;

const faces = fc.record({
  owner: fc.constantFrom('ann', 'bob'),
  colour: fc.constantFrom(null, 'blue', 'red'),
  rank: fc.constantFrom(null, -1, 0, 7),
});
const deck = (await fc.sample(faces, { seed: 2, numRuns: 60 })).map((face, index) => ({
  id: `c${100 + index}`,
  ...face,
}));
type Card = (typeof deck)[number];

let app: TestApp;
let lastFind: any;

beforeAll(async () => {
  app = await startTestApp({
    modules: [cardsModule],
    onMongoCommand: ({ command }) => command.find === 'rows.cards.1' && command.hint && (lastFind = command),
  });
  await Promise.all(deck.map(({ id, ...face }) => send(app, card.commands.write(id, face))));
  await send(app, card.commands.write('gone', { owner: 'ann', colour: 'red' }));
  await send(app, card.commands.remove('gone', {}));
  await app.caughtUp();
});
afterAll(() => app.dispose());

async function walk(variables: object, first: number): Promise<string[]> {
  const ids: string[] = [];
  for (let page = { hasNextPage: true, endCursor: null }; page.hasNextPage;) {
    const { cards } = await app.data(CARDS, { ...variables, first, after: page.endCursor });
    ids.push(...cards.edges.map(({ node }: any) => node.id));
    page = cards.pageInfo;
  }
  return ids;
}

/** Null sorts lowest. */
function by(field: keyof Card, a: Card, b: Card): number {
  const [x, y] = [a[field], b[field]];
  return x === y ? 0 : x === null || (y !== null && x < y) ? -1 : 1;
}

const orders: Record<string, (a: Card, b: Card) => number> = {
  up: (a, b) => by('rank', a, b) || by('id', a, b),
  down: (a, b) => by('rank', b, a) || by('id', b, a),
  mixed: (a, b) => by('colour', a, b) || by('rank', b, a) || by('id', b, a),
  plain: (a, b) => by('id', a, b),
};

test.each<[string, Partial<Card>]>([
  ['up', {}],
  ['up', { owner: 'ann' }],
  ['up', { colour: 'red' }],
  ['down', {}],
  ['down', { owner: 'bob', colour: 'blue' }],
  ['mixed', {}],
  ['mixed', { owner: 'ann' }],
  ['plain', {}],
  ['plain', { owner: 'bob' }],
])('the list %s with %j pages through nulls and ties in order, on an index', async (list, filters) => {
  const kept = deck.filter((one) => Object.entries(filters).every(([field, value]) => (one as any)[field] === value));
  const expected = kept.toSorted(orders[list]).map(({ id }) => id);
  expect(await walk({ list, ...filters }, 500)).toEqual(expected);
  expect(await walk({ list, ...filters }, 3)).toEqual(expected);

  const { find, filter, hint, sort, min, max, limit } = lastFind;
  const database = await app.app.engine.board.database.native();
  const explained = await database.command({ explain: { find, filter, hint, sort, min, max, limit } });
  expect(JSON.stringify(explained.queryPlanner.winningPlan)).toContain('IXSCAN');
  expect(JSON.stringify(explained.queryPlanner.winningPlan)).not.toMatch(/COLLSCAN|"SORT"/);
  expect(explained.executionStats.totalDocsExamined).toBeLessThanOrEqual(limit);
});

test.each([
  ['after', { after: 'nonsense' }, 'BAD_USER_INPUT'],
  ['after', { after: Buffer.from('[{"$gt":""},"c1"]').toString('base64url') }, 'BAD_USER_INPUT'],
  ['first', { first: -1 }, 'BAD_USER_INPUT'],
  ['first', { first: 501 }, 'TOO_LARGE'],
])('a bad %s (%j) is an error, not an empty page', async (field, variables, code) => {
  expect(await app.request(CARDS, variables)).toMatchObject({ data: null, errors: [{ extensions: { code, field } }] });
});

test('an owner gets their own rows, a role that sees all gets all, and a stranger gets none (P13)', async () => {
  const count = async (as: { sub: string; roles?: string[] }) =>
    (await app.data(CARDS, { first: 500 }, { as })).cards.edges.length;
  expect(await count({ sub: 'ann' })).toBe(deck.filter(({ owner }) => owner === 'ann').length);
  expect(await count({ sub: 'lee', roles: ['librarian'] })).toBe(deck.length);
  expect(codesOf(await app.request(CARDS, { owner: 'bob' }, { as: { sub: 'ann' } }))).toEqual(['FORBIDDEN']);
  expect(codesOf(await app.request(CARDS, {}, { as: null }))).toEqual(['UNAUTHENTICATED']);
});

test('a cursor still works after its row has been removed', async () => {
  const { edges } = (await app.data(CARDS, { first: 3 })).cards;
  const after = await send(app, card.commands.remove(edges[1].node.id, {}));
  expect((await app.data(CARDS, { first: 1, after: edges[1].cursor }, { after })).cards.edges).toEqual([edges[2]]);
});

test('a removed row reads as null, and goes on from its version when it returns', async () => {
  const query = '{ card(id: "gone") { lastAppliedVersion } }';
  expect(await app.request(query)).toMatchObject({ data: { card: null }, extensions: { lastAppliedVersion: 0 } });
  const after = await send(app, card.commands.write('gone', { owner: 'cat' }));
  expect((await app.data(query, {}, { after })).card.lastAppliedVersion).toBe(3);
});

test('an event touches each of its rows once, and a token waits for an event that touches none (P8)', async () => {
  const after = [
    await send(app, card.commands.write('t1', { owner: 'cat', tags: ['a', 'b', 'a'] })),
    await send(app, card.commands.write('t2', { owner: 'cat', tags: ['b'] })),
    await send(app, card.commands.dust('t2', {})),
  ];
  const query = '{ a: tag(id: "a") { uses } b: tag(id: "b") { uses } card(id: "t2") { lastAppliedVersion } }';
  expect(await app.data(query, {}, { after })).toEqual({
    a: { uses: 1 },
    b: { uses: 2 },
    card: { lastAppliedVersion: 2 },
  });
});
