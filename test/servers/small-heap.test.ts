import { rm } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import type { TestClient } from '../../src/testing/test-client.js';
import { atlasModule, MISHAPS, sheet } from '../support/atlas.js';
import { codesOf, range, storedVersions } from '../support/inspect.js';
import { clientOf, linkPackages, makeProject, tidemark } from '../support/project.js';
import { rawSocket } from '../support/raw-socket.js';

const MIB = 1024 * 1024;
const ANN = { as: { sub: 'ann' } };

let app: TestApp;
let folder: string;
let child: ReturnType<typeof tidemark>;
let gateway: TestClient;

const survey = (id: string, region: string, legendLength: number, placeCount = 0) =>
  app.send(sheet.commands.survey(id, { region, legendLength, placeCount }));

beforeAll(async () => {
  app = await startTestApp({ modules: [atlasModule], env: { KAFKA_PARTITIONS: '1' } });
  await survey('islet', 'sea', 10);
  await Promise.all(range(40).map((n) => survey(`hill${n}`, 'hills', 0, 500)));
  for (const n of range(20)) await survey(`coast${n}`, 'coast', 4_100_000);
  await app.caughtUp();
  folder = await makeProject(['atlas']);
  await linkPackages(folder);
  const env = { ...app.env, LOG_LEVEL: 'info', NODE_OPTIONS: '--max-old-space-size=512' };
  child = tidemark(folder, ['start', '--roles', 'gateway'], env);
  gateway = await clientOf(child, app.env.JWT_SECRET);
}, 400_000);

afterAll(async () => {
  child.kill();
  await Promise.all([child, gateway.closeSockets(), app.dispose()]);
  await rm(folder, { recursive: true });
});

const repeat = (count: number, text: (index: number) => string): string => range(count).map(text).join(' ');
const legends = (count: number): string => repeat(count, (n) => `l${n}: legend`);
const hills = (selection: string): string => `sheets(region: "hills", first: 40) { nodes { ${selection} } }`;
const nested = (selection: string): string => `{ ${hills(`neighbours(first: 40) { nodes { ${selection} } }`)} }`;

async function expectOthersServed(): Promise<void> {
  const { sheet } = await gateway.data('{ sheet(id: "coast1") { legend } }', {}, { as: { sub: 'bob' } });
  expect(sheet.legend.length).toBeGreaterThan(3 * MIB);
}

async function socketOf(sub: string) {
  return rawSocket(gateway.url, { authorization: `Bearer ${await gateway.token(sub)}` });
}

async function overSocket(query: string): Promise<any> {
  const client = await socketOf('ann');
  client.subscribe(query);
  await eventually(() => expect(client.results()).not.toEqual([]));
  client.socket.close();
  return client.results()[0];
}

const BYTES = '16777216 bytes a response';
const ROW_BYTES = '33554432 bytes of rows';

const OVERSIZED: [string, string, string][] = [
  ['lists within rows within lists', BYTES, nested('places { name }')],
  ['aliases of one large string', BYTES, `{ sheet(id: "coast1") { ${legends(1000)} } }`],
  ['one row many times', BYTES, `{ ${repeat(1000, (n) => `s${n}: sheet(id: "coast1") { legend }`)} }`],
  ['long aliases', BYTES, nested(`places { ${'a'.repeat(1000)}: __typename }`)],
  ['an alias longer than any name', '1000 characters a name', nested(`${'a'.repeat(MIB)}: id`)],
  [
    'many empty objects',
    '1000000 fields and list items',
    nested(repeat(9, (n) => `p${n}: places { name @skip(if: true) }`)),
  ],
  ['many promises', '100000 asynchronous values', nested('places { height }')],
  ['many errors', '10000 errors', nested('places { depth }')],
  [
    'introspection',
    BYTES,
    `{ ${repeat(30, (n) => `s${n}: __schema { types { ${repeat(30, (n) => `${'d'.repeat(990)}${n}: description`)} } }`)} }`,
  ],
  ['a page of large rows', ROW_BYTES, '{ sheets(region: "coast", first: 500) { nodes { id } } }'],
  [
    'many pages of large rows',
    ROW_BYTES,
    `{ ${repeat(200, (n) => `p${n}: sheets(region: "coast", first: ${n + 4}) { nodes { id } }`)} }`,
  ],
  ['large rows by id', ROW_BYTES, `{ ${repeat(20, (n) => `s${n}: sheet(id: "coast${n}") { id }`)} }`],
];

describe('a gateway with a heap of 512 MB', () => {
  test.each(OVERSIZED)(
    'refuses a response that is too large through %s, and serves others',
    async (_, limit, query) => {
      const refusal = [
        { message: expect.stringContaining(limit), extensions: { code: 'TOO_LARGE', retryable: false } },
      ];
      const [answer] = await Promise.all([gateway.request(query, {}, ANN), expectOthersServed()]);
      expect(answer.errors).toMatchObject(refusal);
      expect((await overSocket(query)).errors).toMatchObject(refusal);
    },
  );

  test('sends a response that is just within the limit', async () => {
    const { sheet } = await gateway.data(`{ sheet(id: "coast1") { ${legends(4)} } }`, {}, ANN);
    expect(JSON.stringify(sheet).length).toBeGreaterThan(15.5 * MIB);
  });

  test('keeps one caller’s many large requests to that caller’s share', async () => {
    const flood = range(3).flatMap(() => OVERSIZED.map(([, , query]) => gateway.request(query, {}, ANN)));
    await expectOthersServed();
    const codes = new Set((await Promise.all(flood)).flatMap(codesOf));
    // A page that waits too long for its turn is given up like one that MongoDB does not answer.
    expect(['TOO_LARGE', 'THROTTLED', 'UNAVAILABLE']).toEqual(expect.arrayContaining([...codes]));
    expect(codes).toContain('THROTTLED');
    await eventually(() => gateway.data(`{ sheet(id: "coast1") { ${legends(4)} } }`, {}, ANN));
  });

  test('counts answers that a caller has not read, until the connection goes', async () => {
    const query = `{ sheet(id: "coast1") { ${legends(4)} } }`;
    const asCat = async () => codesOf(await gateway.request(query, {}, { as: { sub: 'cat' } }));
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${await gateway.token('cat')}` };
    const unread: Response[] = [];
    while (unread.length < 5) {
      unread.push(await fetch(`${gateway.url}/graphql`, { method: 'POST', headers, body: JSON.stringify({ query }) }));
    }
    expect(await asCat()).toEqual(['THROTTLED']);
    await expectOthersServed();
    await Promise.all(unread.map(({ body }) => body!.cancel()));
    await eventually(async () => expect(await asCat()).toEqual([]));
  });

  test('refuses a subscription’s message that is too large, and sends the next that fits', async () => {
    await survey('dune', 'desert', MIB);
    const client = await socketOf('ann');
    client.subscribe(`subscription { sheetUpdated(id: "dune") { ${legends(900)} } }`);
    await eventually(() => expect(client.results().map(codesOf)).toEqual([['TOO_LARGE']]));
    await survey('dune', 'desert', 1);
    await eventually(() => expect(client.results()[1].data.sheetUpdated.l1).toBe('x'));
    client.socket.close();
  });

  test('holds messages back while their caller’s share is used up, and loses none', async () => {
    await survey('reef', 'sea', 1);
    const client = await socketOf('dan');
    const query = `subscription { sheetUpdated(id: "reef") { ${legends(8)} } }`;
    for (const id of range(12)) client.subscribe(query, {}, String(id));
    await eventually(() => expect(client.results()).toHaveLength(12));
    await survey('reef', 'sea', MIB);
    await eventually(() => expect(client.results()).toHaveLength(24), 60_000);
    expect(client.results().flatMap(codesOf)).toEqual([]);
    client.socket.close();
  });

  test('refuses a subscription to a list whose first page is too large', async () => {
    const { errors } = await overSocket('subscription { regionUpdated(region: "coast") { id } }');
    expect(errors).toMatchObject([{ message: expect.stringContaining(ROW_BYTES) }]);
  });

  test('gives the receipts of stored commands, and no error, when a payload is too large', async () => {
    const mutation = `mutation {
      first: survey(id: "fjord") { sheet { ${legends(900)} } receipt { version } }
      second: survey(id: "fjord") { receipt { version } sheet { id } }
    }`;
    const { data, errors, extensions } = await gateway.request(mutation, {}, ANN);
    expect(errors).toBeUndefined();
    expect(data).toMatchObject({
      first: { sheet: null, receipt: { version: 1 } },
      second: { receipt: { version: 2 } },
    });
    expect((extensions as any).omitted[0]).toEqual({
      path: ['first', 'sheet'],
      message: expect.stringContaining(BYTES),
    });
    expect(await storedVersions(app, 'sheet', 'fjord')).toEqual([1, 2]);
  });

  test('keeps the receipt, and says that the command is stored, when a required part of a payload is too large', async () => {
    const mutation = 'mutation { survey(id: "cape") { coast { nodes { id } } receipt { version } } }';
    expect(await gateway.request(mutation, {}, ANN)).toMatchObject({
      data: { survey: { coast: null, receipt: { version: 1 } } },
      errors: [{ path: ['survey', 'coast'], extensions: { code: 'TOO_LARGE', details: { stored: true } } }],
    });
  });

  test.each(Object.keys(MISHAPS))('outlives a resolver that %s', async (mishap) => {
    const query = 'query ($mishap: String!) { compasses(mishap: $mishap) { north south } }';
    for (let run = 0; run < 4; run++) {
      expect(codesOf(await gateway.request(query, { mishap }, ANN))).toEqual(['INTERNAL_SERVER_ERROR']);
    }
    await expectOthersServed();
  });
});
