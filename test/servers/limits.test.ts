import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { startApp } from '../../src/app/start-app.js';
import { decodeToken, encodeToken } from '../../src/consistency/consistency-token.js';
import { cardsModule } from '../support/cards.js';
import { ADD, COUNTER, COUNTER_UPDATED, countersModule } from '../support/counters.js';
import { codesOf, range, storedVersions } from '../support/inspect.js';
import { rawSocket } from '../support/raw-socket.js';

const PROTOCOLS = ['graphql-transport-ws', 'graphql-ws'];
const TRANSPORTS = ['HTTP', ...PROTOCOLS];
const modules = [countersModule, cardsModule];
const PING = { query: '{ __typename }' };
const BODY_BYTES = 2 * 1024 * 1024;

let app: TestApp;

beforeAll(async () => {
  const env = { KAFKA_PARTITIONS: '1', LOG_LEVEL: 'silent' };
  app = await startTestApp({ modules, roles: ['gateway'], env });
});
afterAll(() => app.dispose());

function post(url: string, payload: object, authorization = '') {
  const headers = { 'content-type': 'application/json', authorization };
  return fetch(`${url}/graphql`, { method: 'POST', headers, body: JSON.stringify(payload) });
}

async function ask(transport: string, payload: object, { url } = app, authorization = ''): Promise<any> {
  if (transport === 'HTTP') return JSON.parse(await (await post(url, payload, authorization)).text());
  const client = await rawSocket(url, { authorization }, transport);
  client.send({ id: '1', type: transport === 'graphql-ws' ? 'start' : 'subscribe', payload });
  await eventually(() => expect(client.results()).toHaveLength(1));
  client.socket.close();
  return client.results()[0];
}

const refusal = (code: string, text: string) => [
  { message: expect.stringContaining(text), extensions: { code, retryable: code === 'THROTTLED' } },
];
const repeat = (count: number, text: (index: number) => string): string => range(count).map(text).join(' ');
const add = (variables: object) => ({ query: ADD, variables: { id: 'refused', ...variables } });
const PAGES = `query ($first: Int! = 500) { ${repeat(201, (n) => `a${n}: cards(first: $first) { nodes { id } }`)} }`;

const OVERSIZED: [string, object][] = [
  ['15000 names, values and punctuation marks in a document', { query: `{ ${'__typename '.repeat(15_000)} }` }],
  ['20 levels of nesting', { query: `{ __type(name: "Card") { ${'ofType { '.repeat(19)} name ${'}'.repeat(21)}` }],
  ['1000 aliases an operation', { query: `{ ${repeat(1001, (n) => `a${n}: __typename`)} }` }],
  ['5000 fields an operation', { query: `{ ${repeat(5001, (n) => `f${n}`)} }` }],
  [
    '50000 fields a document',
    { query: `${repeat(51, (n) => `query Q${n} { ...F }`)} fragment F on Query { ${repeat(1000, (n) => `f${n}`)} }` },
  ],
  ['100 repeats of one field', { query: `{ ${'__typename '.repeat(101)} }` }],
  [
    '100 fragments within fragments',
    { query: `{ ...F1 } ${repeat(101, (n) => `fragment F${n} on Query { ...F${n + 1} }`)}` },
  ],
  ['100000 objects an operation', { query: PAGES }],
  ['500 rows a page', { query: '{ cards(first: 501) { nodes { id } } }' }],
  ['10000 items a list', add({ amounts: range(10_001) })],
  ['20 levels of nesting in a variable', add({ amounts: JSON.parse('['.repeat(22) + ']'.repeat(22)) })],
  ['100 tokens a request', { ...PING, extensions: { after: range(101).map(String) } }],
  ['1000 events', add({ amounts: range(1001) })],
  ['524288 bytes', add({ bytes: 512 * 1024 })],
  ['4194304 bytes', add({ amounts: range(9), bytes: 500_000 })],
];

describe.each(TRANSPORTS)('over %s', (transport) => {
  test.each(OVERSIZED)('the limit of %s is named in its refusal', async (limit, payload) => {
    const { errors, extensions } = await ask(transport, payload);
    expect(errors).toMatchObject(refusal('TOO_LARGE', `limit is ${limit}`));
    expect(extensions).toHaveProperty('freshness');
  });

  test('an operation that costs too much with one page size still runs with a smaller one', async () => {
    const ann = `Bearer ${await app.token('ann')}`;
    const codes = async (first: number) =>
      codesOf(await ask(transport, { query: PAGES, variables: { first } }, app, ann));
    expect([await codes(500), await codes(2)]).toEqual([['TOO_LARGE'], []]);
  });

  test('an id or a wait that is too long is bad input', async () => {
    expect(codesOf(await ask(transport, add({ id: 'x'.repeat(257) })))).toEqual(['BAD_USER_INPUT']);
    expect(codesOf(await ask(transport, add({ commandId: 'x'.repeat(257) })))).toEqual(['BAD_USER_INPUT']);
    expect(codesOf(await ask(transport, { ...PING, extensions: { wait: 30_001 } }))).toEqual(['BAD_USER_INPUT']);
    expect(await storedVersions(app, 'counter', 'refused')).toEqual([]);
  });
});

test('a body that is too large gets status 413, whether or not it states its length', async () => {
  const payload = { ...PING, variables: { padding: 'x'.repeat(BODY_BYTES) } };
  const stated = await post(app.url, payload);
  expect(stated.status).toBe(413);
  expect(JSON.parse(await stated.text()).errors).toMatchObject(refusal('TOO_LARGE', `${BODY_BYTES} bytes`));

  const chunked = request(`${app.url}/graphql`, { method: 'POST', headers: { 'content-type': 'application/json' } });
  chunked.write(JSON.stringify(payload));
  const [response] = await once(chunked.end(), 'response');
  expect(response.resume().statusCode).toBe(413);
});

test.each(PROTOCOLS)('a message that is too large closes its socket with code 1009, over %s', async (protocol) => {
  const client = await rawSocket(app.url, {}, protocol);
  client.subscribe(PING.query, { padding: 'x'.repeat(BODY_BYTES) });
  expect(await client.closed).toBe(1009);
});

async function expectThrottled(at: TestApp, payload: object, text: string): Promise<void> {
  const response = await post(at.url, payload);
  expect(JSON.parse(await response.text()).errors).toMatchObject(refusal('THROTTLED', text));
  expect(Number(response.headers.get('retry-after'))).toBeGreaterThan(0);
  for (const protocol of PROTOCOLS) {
    const { errors } = await ask(protocol, payload, at);
    expect(errors).toMatchObject(refusal('THROTTLED', text));
    expect(errors[0].extensions.retryAfterMs).toBeGreaterThan(0);
  }
}

describe('with a rate limit', () => {
  const env = { RATE_LIMIT_PER_SECOND: '1' };
  const burst = (url: string, authorization = '') => Promise.all(range(60).map(() => post(url, PING, authorization)));

  test('a caller who is past it is told when to come back, and others are served', async () => {
    const gateway = await app.another({ env });
    const ann = `Bearer ${await app.token('ann')}`;
    const responses = await burst(gateway.url, ann);
    expect(responses.filter(({ status }) => status === 200).length).toBeGreaterThanOrEqual(10);
    const refused = responses.find(({ status }) => status === 429)!;
    expect(refused.headers.get('retry-after')).toBe('1');
    expect(JSON.parse(await refused.text()).errors).toMatchObject(refusal('THROTTLED', '1 operations a second'));
    expect(codesOf(await gateway.request(PING.query, {}, { as: { sub: 'bob' } }))).toEqual([]);

    for (const protocol of PROTOCOLS) {
      const client = await rawSocket(gateway.url, { authorization: ann }, protocol);
      for (const id of range(30)) client.subscribe(PING.query, {}, String(id));
      await eventually(() => expect(client.results()).toHaveLength(30));
      expect(client.results().flatMap(codesOf)).toContain('THROTTLED');
      client.socket.close();
    }
    await eventually(async () => expect((await post(gateway.url, PING, ann)).status).toBe(200));
  });

  test('development has none', async () => {
    const dev = await startApp({
      config: { modules },
      env: { ...app.env, ...env },
      roles: ['gateway'],
      development: true,
    });
    try {
      expect((await burst(dev.url)).filter(({ status }) => status !== 200)).toEqual([]);
    } finally {
      await dev.stop();
    }
  });
});

test('a gateway at its capacity sheds operations, lets operators in, and has room again when a caller leaves', async () => {
  const gateway = await app.another({ env: { MAX_REQUESTS: '1' } });
  const headers = { 'content-type': 'application/json', 'content-length': 100, expect: '100-continue' };
  const unfinished = request(`${gateway.url}/graphql`, { method: 'POST', headers }).on('error', () => undefined);
  await once(unfinished, 'continue');
  await expectThrottled(gateway, PING, 'capacity');
  expect(codesOf(await gateway.request('{ modules { name } }', {}, { path: '/admin/graphql' }))).toEqual([]);
  unfinished.destroy();
  await eventually(async () => expect(codesOf(await ask('HTTP', PING, gateway))).toEqual([]));
});

test.each(PROTOCOLS)('a subscription past the limit is refused until another ends, over %s', async (protocol) => {
  const gateway = await app.another({ env: { MAX_SUBSCRIPTIONS: '1' } });
  const { watchers } = gateway.app.rows.feed;
  const payload = { query: COUNTER_UPDATED, variables: { id: 'watched' } };
  const first = await rawSocket(gateway.url, {}, protocol);
  first.subscribe(payload.query, payload.variables);
  await eventually(() => expect(watchers.size).toBe(1));
  expect((await ask(protocol, payload, gateway)).errors).toMatchObject(refusal('THROTTLED', '1 subscriptions'));
  first.socket.terminate();
  await eventually(() => expect(watchers.size).toBe(0));
  const next = await rawSocket(gateway.url, {}, protocol);
  next.subscribe(payload.query, payload.variables);
  await eventually(() => expect(watchers.size).toBe(1));
  expect(next.results().flatMap(codesOf)).toEqual([]);
  next.socket.close();
});

test('a read past the limit on waiting reads does not wait, while other reads are served', async () => {
  const { rows } = app.app;
  const { token } = (await app.data(ADD, { id: 'awaited' })).add.receipt;
  const after = encodeToken({ ...decodeToken(token), version: 1000 });
  const payload = { query: COUNTER, variables: { id: 'awaited' }, extensions: { after } };
  // Real waits run out, which on a slow machine happens before 2,000 of them have begun.
  rows.waits.places.take('others', 2000);
  try {
    await expectThrottled(app, payload, '2000 reads that wait');
    expect(codesOf(await app.request(COUNTER, { id: 'awaited' }))).toEqual([]);
  } finally {
    rows.waits.places.giveBack('others', 2000);
  }
  const waited = await ask('HTTP', { ...payload, extensions: { after, wait: 10 } });
  expect([codesOf(waited), waited.extensions.freshness.caughtUp, rows.waits.places.used]).toEqual([[], false, 0]);
});

test('commands are shed while the outbox is too full, and taken again once a relay has drained it', async () => {
  const gateway = await app.another({ env: { MAX_OUTBOX_BACKLOG: '3' } });
  const payload = add({ id: 'backlog' });
  let acknowledged = 0;
  await eventually(async () => {
    const codes = codesOf(await ask('HTTP', payload, gateway));
    if (codes.length === 0) acknowledged++;
    expect(codes).toEqual(['THROTTLED']);
  });
  await expectThrottled(gateway, payload, 'yet to reach Kafka');
  expect(await storedVersions(app, 'counter', 'backlog')).toEqual(range(acknowledged));
  expect(codesOf(await gateway.request(COUNTER, { id: 'backlog' }))).toEqual([]);
  await app.another({ roles: ['relay'] });
  await eventually(async () => expect(codesOf(await ask('HTTP', payload, gateway))).toEqual([]), 90_000);
});
