import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT, type JWTPayload } from 'jose';
import { defineModule } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { Query, Resolver } from 'type-graphql';
import WebSocket from 'ws';
import { startApp, type App } from '../../src/app/start-app.js';
import { card, cardsModule } from '../support/cards.js';
import { codesOf, range, send } from '../support/inspect.js';

const claims = { sub: 'ann', iss: 'us', aud: 'tidemark', exp: Math.floor(Date.now() / 1000) + 3600 };
let app: TestApp;

beforeAll(async () => {
  const env = { JWT_ISSUER: claims.iss, JWT_AUDIENCE: claims.aud, LOG_LEVEL: 'silent' };
  app = await startTestApp({ modules: [cardsModule], env });
});
afterAll(() => app.dispose());

const GREETING = '{ greeting(name: "ann") }';
const greet = (token: string, at = app) => at.request(GREETING, {}, { headers: { authorization: `Bearer ${token}` } });
const sign = (payload: JWTPayload, secret = app.env.JWT_SECRET!): Promise<string> =>
  new SignJWT(payload).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(secret));

test('a rule may be a function of the caller and the arguments (P13)', async () => {
  // The later runs are compiled.
  for (let run = 0; run < 3; run++) {
    expect((await greet(await sign(claims))).data).toEqual({ greeting: 'Hello, ann' });
    expect(codesOf(await app.request(GREETING, {}, { as: { sub: 'bob' } }))).toEqual(['FORBIDDEN']);
    expect(codesOf(await app.request(GREETING, {}, { as: null }))).toEqual(['UNAUTHENTICATED']);
  }
});

test('a rule on a plain field holds too (P13)', async () => {
  const after = await send(app, card.commands.write('c', { owner: 'ann', rank: 1 }));
  const query = '{ card(id: "c") { rank owner } }';
  for (let run = 0; run < 3; run++) {
    const own = await app.request(query, {}, { as: { sub: 'ann' }, after });
    expect([own.data, codesOf(own)]).toEqual([{ card: { rank: 1, owner: null } }, ['FORBIDDEN']]);
    expect((await app.data(query, {}, { as: { sub: 'lee', roles: ['librarian'] } })).card.owner).toBe('ann');
  }
});

test('a root field with no rule stops start-up (P13)', async () => {
  @Resolver()
  class Forgetful {
    @Query(() => String)
    open(): string {
      return '';
    }
  }
  await expect(app.another({ modules: [defineModule({ name: 'lax', resolvers: [Forgetful] })] })).rejects.toThrow(
    "Query.open has no access rule. Add one, such as access: 'signed-in' in resolversFor, or @Access('signed-in') on a method.",
  );
});

test.each<[string, () => Promise<string> | string]>([
  ['is signed with another secret', () => sign(claims, 'another-secret')],
  ['is not signed', () => new UnsecuredJWT(claims).encode()],
  ['has expired', () => sign({ ...claims, exp: 1 })],
  ['never expires', () => sign({ ...claims, exp: undefined })],
  ['is from another issuer', () => sign({ ...claims, iss: 'them' })],
  ['is for another audience', () => sign({ ...claims, aud: 'other' })],
  ['names nobody', () => sign({ ...claims, sub: undefined })],
  ['has roles that are not a list', () => sign({ ...claims, roles: 'admin' })],
  ['is not a token', () => 'nonsense'],
])('a token that %s is refused (P13)', async (_, make) => {
  const response = await greet(await make());
  expect([response.data, codesOf(response)]).toEqual([undefined, ['UNAUTHENTICATED']]);
});

test('a token that was accepted is refused once it expires (P13)', async () => {
  const token = await eventually(async () => {
    const short = await app.token('ann', [], '2s');
    expect((await greet(short)).errors).toBeUndefined();
    return short;
  });
  await eventually(async () => expect(codesOf(await greet(token))).toEqual(['UNAUTHENTICATED']));
});

test('keys come from JWKS_URL, and their absence is an outage rather than a refusal', async () => {
  const [ours, theirs] = await Promise.all(range(2).map(() => generateKeyPair('ES256')));
  const keys = JSON.stringify({ keys: [await exportJWK(ours!.publicKey)] });
  let status = 503;
  const server = createServer((_, response) => response.writeHead(status).end(keys));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const JWKS_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/keys`;
    const gateway = await app.another({ roles: ['gateway'], env: { JWT_SECRET: '', JWKS_URL } });
    const codes = async (token: string) => {
      const headers = { authorization: `Bearer ${token}` };
      return codesOf(await gateway.request(GREETING, {}, { as: null, headers }));
    };
    const signed = (pair: typeof ours) =>
      new SignJWT(claims).setProtectedHeader({ alg: 'ES256' }).sign(pair!.privateKey);
    expect(await codes(await signed(ours))).toEqual(['UNAVAILABLE']);
    status = 200;
    expect(await codes(await signed(ours))).toEqual([]);
    expect(await codes(await signed(theirs))).toEqual(['UNAUTHENTICATED']);
    expect(await codes(await sign(claims))).toEqual(['UNAUTHENTICATED']);
  } finally {
    server.close().closeAllConnections();
  }
});

describe('in development', () => {
  let dev: App;
  beforeAll(async () => {
    dev = await startApp({ config: { modules: [cardsModule] }, env: app.env, roles: ['gateway'], development: true });
  });
  afterAll(() => dev.stop());

  async function post(query: string, headers = {}): Promise<{ status: number; body: any }> {
    const sent = request(`${dev.url}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
    });
    const [response] = await once(sent.end(JSON.stringify({ query })), 'response');
    return { status: response.statusCode, body: JSON.parse(Buffer.concat(await response.toArray()).toString()) };
  }

  test('a caller with no token is an admin, and sees unexpected errors', async () => {
    expect((await post(GREETING, { origin: 'http://localhost:5173' })).body.data).toEqual({ greeting: 'Hello, ann' });
    expect((await post('{ broken }')).body.errors[0].message).toBe('The password is swordfish.');
  });

  test.each([{ host: 'other.example' }, { origin: 'https://other.example' }, { origin: 'null' }])(
    'a request with the header %j is refused, over HTTP and WebSockets (P13)',
    async (headers) => {
      expect(await post(GREETING, headers)).toMatchObject({ status: 403, body: { errors: [{}] } });
      const socket = new WebSocket(`${dev.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws', { headers });
      expect((await once(socket, 'error'))[0].message).toBe('Unexpected server response: 403');
    },
  );
});
