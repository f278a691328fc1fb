import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { Access, defineConfig, defineModule } from 'tidemark';
import { mount, type Mounted } from 'tidemark/server';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { Arg, Int, Query, Resolver } from 'type-graphql';
import { decodeToken, encodeToken } from '../../src/consistency/consistency-token.js';
import { ADD, COUNTER, COUNTER_UPDATED, countersModule } from '../support/counters.js';
import { codesOf, range } from '../support/inspect.js';
import { rawSocket } from '../support/raw-socket.js';

const MIB = 1024 * 1024;
const PING = '{ __typename }';
const BOB = { as: { sub: 'bob' } };

@Resolver()
class Loom {
  @Access('public')
  @Query(() => String)
  thread(@Arg('length', () => Int) length: number): string {
    return '-'.repeat(length);
  }
}

const modules = [countersModule, defineModule({ name: 'loom', resolvers: [Loom] })];
const opened: { destroy(): void }[] = [];
let app: TestApp;

beforeAll(async () => {
  app = await startTestApp({ modules, roles: ['gateway'], env: { KAFKA_PARTITIONS: '1', LOG_LEVEL: 'silent' } });
});
afterEach(() => opened.splice(0).forEach((connection) => connection.destroy()));
afterAll(() => app.dispose());

/** A POST of which only the head has been sent. It resolves once the gateway has seen that. */
async function begin(url: string, length: number, headers = '', path = '/graphql') {
  const socket: Socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => undefined);
  opened.push(socket);
  let answer = '';
  socket.on('data', (data) => (answer += String(data.subarray(0, 1000))));
  socket.write(
    `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n` +
      `Expect: 100-continue\r\n${headers}\r\n`,
  );
  await once(socket, 'data');
  return { socket, status: () => Number(/HTTP\/1.1 ([2-5]\d\d)/.exec(answer)?.[1]) };
}

const many = <Result>(count: number, make: (index: number) => Promise<Result>) => Promise.all(range(count).map(make));

async function socketOf(gateway: TestApp, sub: string) {
  const client = await rawSocket(gateway.url, { authorization: `Bearer ${await gateway.token(sub)}` });
  opened.push({ destroy: () => client.socket.terminate() });
  return client;
}

async function expectServedOverSocket(gateway: TestApp, sub: string): Promise<void> {
  const client = await socketOf(gateway, sub);
  client.subscribe(PING);
  await eventually(() => expect(client.results()).toMatchObject([{ data: { __typename: 'Query' } }]), 5000);
}

describe('over HTTP', () => {
  test('bodies that are declared and never sent take no bytes from anyone', async () => {
    await many(128, () => begin(app.url, 2 * MIB));
    expect(codesOf(await app.request(PING + ' '.repeat(MIB), {}, BOB))).toEqual([]);
  });

  test('bodies that do arrive throttle only their caller, until it leaves', async () => {
    const almostAll = Buffer.alloc(2 * MIB - 1, ' ');
    const posts = await many(70, () => begin(app.url, 2 * MIB));
    for (const { socket } of posts) socket.write(almostAll);
    await eventually(() => expect(posts.map(({ status }) => status())).toContain(429));
    const large = PING + ' '.repeat(MIB);
    expect(codesOf(await app.request(large, {}, BOB))).toEqual([]);
    for (const { socket } of posts) socket.destroy();
    await eventually(async () => expect(codesOf(await app.request(large, {}, { as: null }))).toEqual([]));
  });

  test('answers that are not read are cut off past the share of their caller', async () => {
    const gateway = await app.another();
    const length = 7.5 * MIB;
    const body = JSON.stringify({ query: `{ thread(length: ${length}) }` });
    const sockets: Socket[] = [];
    while (sockets.length < 20) {
      const { socket, status } = await begin(gateway.url, body.length);
      socket.once('data', () => socket.pause()).write(body);
      await eventually(() => expect(status()).toBe(200));
      sockets.push(socket);
    }
    expect(codesOf(await gateway.request(PING, {}, BOB))).toEqual([]);
    for (const socket of sockets) socket.resume();
    const isWhole = ({ bytesRead }: Socket): boolean => bytesRead > length;
    await eventually(() => expect(sockets.every((socket) => socket.closed || isWhole(socket))).toBe(true));
    expect(sockets.filter(isWhole)).toHaveLength(17);
  });

  test('one caller gets half of the places', async () => {
    const gateway = await app.another({ env: { MAX_REQUESTS: '10' } });
    const posts = await many(10, () => begin(gateway.url, 100));
    await eventually(() => expect(posts.filter(({ status }) => status() === 429)).toHaveLength(5), 5000);
    expect(codesOf(await gateway.request(PING, {}, BOB))).toEqual([]);
  });

  test('callers who are not operators cannot fill the admin gateway, however many they are', async () => {
    const as = async (index: number) => `Authorization: Bearer ${await app.token(`guest ${index}`)}\r\n`;
    await many(100, async (index) => begin(app.url, 100, await as(index), '/admin/graphql'));
    expect(codesOf(await app.request('{ modules { name } }', {}, { path: '/admin/graphql' }))).toEqual([]);
  });

  test.each([
    ['are told apart behind a trusted proxy', '127.0.0.0/8', []],
    ['gain nothing by claiming an address otherwise', '10.0.0.0/8', ['THROTTLED']],
  ])('callers with no token %s', async (_, TRUSTED_PROXIES, expected) => {
    const gateway = await app.another({ env: { MAX_REQUESTS: '2', TRUSTED_PROXIES } });
    await begin(gateway.url, 100, 'X-Forwarded-For: 192.0.2.1\r\n');
    const from = async (address: string) =>
      codesOf(await gateway.request(PING, {}, { as: null, headers: { 'x-forwarded-for': address } }));
    expect([await from('192.0.2.2'), await from('192.0.2.2, 192.0.2.1')]).toEqual([expected, ['THROTTLED']]);
  });
});

test("one caller's 2,000 reads on a made-up token throttle only that caller", async () => {
  const gateway = await app.another();
  const { token } = (await gateway.data(ADD, { id: 'awaited' })).add.receipt;
  const after = encodeToken({ ...decodeToken(token), version: 1000 });
  const ann = await socketOf(gateway, 'ann');
  const payload = { query: COUNTER, variables: { id: 'awaited' }, extensions: { after, wait: 30_000 } };
  for (const id of range(2000)) ann.send({ id: String(id), type: 'subscribe', payload });
  await eventually(() => expect(ann.results().length).toBeGreaterThanOrEqual(1000), 20_000);

  const read = async (sub: string) =>
    codesOf(await gateway.request(COUNTER, { id: 'awaited' }, { as: { sub }, after }));
  // With no projector running, a read that is given its wait ends as stale.
  expect(await Promise.all([read('ann'), read('bob')])).toEqual([['THROTTLED'], ['STALE_READ']]);
});

describe('over WebSockets', () => {
  test('one caller gets half of the connections, and another when one closes', async () => {
    const gateway = await app.another({ env: { MAX_SOCKETS: '6' } });
    const own = [];
    while (own.length < 4) own.push(await socketOf(gateway, 'ann'));
    expect(own.map(({ messages }) => messages.length)).toEqual([1, 1, 1, 0]);
    expect(await own[3].closed).toBe(1013);
    await expectServedOverSocket(gateway, 'bob');
    for (const { socket } of own) socket.close();
    await eventually(() => expectServedOverSocket(gateway, 'ann'));
  });

  test('an address that has had its share is refused before the upgrade', async () => {
    const gateway = await app.another({ env: { MAX_SOCKETS: '2' } });
    await rawSocket(gateway.url);
    await expect(rawSocket(gateway.url)).rejects.toThrow('Unexpected server response: 429');
  });

  const padding = ' '.repeat(2 * MIB - 1000);

  test.each<[string, (client: Awaited<ReturnType<typeof socketOf>>) => void]>([
    ['messages that are never finished', ({ socket }) => socket.send(padding, { fin: false })],
    ['subscriptions with large variables', (client) => client.subscribe(COUNTER_UPDATED, { id: 'large', padding })],
  ])('%s close only sockets of their caller', async (_, fill) => {
    const gateway = await app.another();
    const codes: number[] = [];
    for (const client of await many(70, () => socketOf(gateway, 'ann'))) {
      void client.closed.then((code) => codes.push(code));
      fill(client);
    }
    await eventually(() => expect(codes).toContain(1013), 15_000);
    await expectServedOverSocket(gateway, 'bob');
  });

  test('a socket may carry far more than a share in turn, in whole messages or in parts', async () => {
    const client = await socketOf(app, 'ann');
    for (const id of range(70)) {
      if (id % 2 === 0) client.socket.send(padding, { fin: false });
      client.socket.send(JSON.stringify({ type: 'ping', payload: id % 2 === 0 ? {} : { padding } }));
      await once(client.socket, 'message');
    }
    expect(client.messages.filter(({ type }) => type === 'pong')).toHaveLength(70);
    await once((client.socket.ping(), client.socket), 'pong');
  });
});

describe('mounted in a server that has no timeouts', () => {
  let mounted: Mounted;
  const servers: Server[] = [];

  async function serve(listener: RequestListener = mounted.handle): Promise<string> {
    const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, listener);
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  beforeAll(async () => {
    mounted = await mount(defineConfig({ modules }), { env: app.env, roles: ['gateway'] });
  });
  afterAll(async () => {
    for (const server of servers) server.close().closeAllConnections();
    await mounted.stop();
  });

  test('a body that stalls or drips is cut off, even one that was refused', async () => {
    const url = await serve();
    const posts = await Promise.all([begin(url, MIB), begin(url, MIB), begin(url, 3 * MIB)]);
    const drip = setInterval(() => posts.slice(1).forEach(({ socket }) => socket.write(' ')), 100);
    opened.push({ destroy: () => clearInterval(drip) });
    await eventually(() => expect(posts.map(({ socket }) => socket.closed)).toEqual([true, true, true]));
    expect(posts.map(({ status }) => status())).toEqual([408, 408, 413]);
  });

  test('an answer that is never read is cut off', async () => {
    let isCut = false;
    const url = await serve((request, response) => {
      request.socket.once('close', () => (isCut = true));
      mounted.handle(request, response);
    });
    const body = JSON.stringify({ query: `{ thread(length: ${15 * MIB}) }` });
    const { socket, status } = await begin(url, body.length);
    socket.once('data', () => socket.pause()).write(body);
    await eventually(() => expect(isCut).toBe(true), 55_000);
    expect(status()).toBe(200);
    expect(socket.bytesRead).toBeLessThan(MIB);
  });

  test('a request that the server has answered itself meanwhile does no harm', async () => {
    const impatient = await serve((request, response) => {
      mounted.handle(request, response);
      response.writeHead(504).end();
    });
    const ask = async (url: string) =>
      (await fetch(`${url}/graphql?query=${PING}`, { headers: { 'apollo-require-preflight': 'true' } })).status;
    expect([await ask(impatient), await ask(await serve())]).toEqual([504, 200]);
  });
});
