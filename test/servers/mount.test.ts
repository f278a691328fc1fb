import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import express from 'express';
import { Access, defineConfig, defineModule, forbidden, type Context } from 'tidemark';
import { mount, type Mounted } from 'tidemark/server';
import { eventually } from 'tidemark/testing';
import { Ctx, Query, Resolver } from 'type-graphql';
import { signJwt } from '../../src/gateway/authenticate.js';
import { removeNamespace } from '../../src/testing/test-app.js';
import { TestClient } from '../../src/testing/test-client.js';
import { ADD, COUNTER, COUNTER_UPDATED, countersModule } from '../support/counters.js';
import { settingsFor } from '../support/project.js';

@Resolver()
class TenantResolvers {
  @Access('public')
  @Query(() => String)
  tenant(@Ctx() { tenant }: Context & { tenant: string }): string {
    return tenant;
  }
}

const answered: unknown[] = [];
const config = defineConfig({
  modules: [countersModule, defineModule({ name: 'tenants', resolvers: [TenantResolvers] })],
  plugins: [
    {
      requestDidStart: async () => ({
        willSendResponse: async ({ operationName }) => void answered.push(operationName),
      }),
    },
  ],
  context({ actor, request }) {
    const { 'x-tenant': tenant = 'none' } = request.headers;
    if (tenant === 'closed') throw forbidden('This tenant is closed.');
    return { tenant: `${actor.sub} at ${tenant}` };
  },
});

const env = { ...settingsFor('mount'), LOG_LEVEL: 'error' };
const own: RequestListener = (_, response) => void response.end('our own');
let mounted: Mounted;

beforeAll(async () => {
  mounted = await mount(config, { env });
});
afterAll(async () => {
  await mounted?.stop();
  await removeNamespace(env);
});

describe.each<[string, () => RequestListener]>([
  ['node:http', () => (request, response) => mounted.handle(request, response, () => own(request, response))],
  ['Express', () => express().use(mounted.handle).use(own)],
  ['Express behind express.json()', () => express().use(express.json()).use(mounted.handle).use(own)],
])('mounted in %s', (id, listener) => {
  let server: Server;
  let client: TestClient;
  const passedOn: string[] = [];

  beforeAll(async () => {
    server = createServer(listener()).on('upgrade', (request, socket, head) => {
      if (mounted.upgrade(request, socket, head)) return;
      passedOn.push(request.url);
      socket.destroy();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const jwt = { secret: env.JWT_SECRET };
    client = new TestClient(`http://127.0.0.1:${server.address().port}`, (sub) => signJwt(jwt, sub, [], '1h'));
  });
  afterAll(async () => {
    await client.closeSockets();
    server.close().closeAllConnections();
  });

  test('a write is read back, and reaches a subscriber over a WebSocket', async () => {
    const { messages } = client.subscribe(COUNTER_UPDATED, { id });
    const after = (await client.data(ADD, { id, amounts: [2, 3] })).add.receipt.token;
    expect((await eventually(() => client.data(COUNTER, { id }, { after }), 90_000)).counter.total).toBe(5);
    await eventually(() => expect(messages.at(-1)?.data.counterUpdated.total).toBe(5));
  });

  test('the plugin and the extended context apply on both transports', async () => {
    answered.length = 0;
    const as = (tenant: string) => ({ headers: { 'x-tenant': tenant } });
    expect(await client.data('query OverHttp { tenant }', {}, as('north'))).toEqual({ tenant: 'tester at north' });
    const { messages } = client.subscribe('query OverSocket { tenant }');
    await eventually(() => expect(messages[0]?.data).toEqual({ tenant: 'tester at none' }));
    expect(answered).toEqual(['OverHttp', 'OverSocket']);
    expect((await client.request('{ tenant }', {}, as('closed'))).errors).toMatchObject([
      { message: 'This tenant is closed.', extensions: { code: 'FORBIDDEN' } },
    ]);
  });

  test("other paths stay the server's own", async () => {
    const text = async (path: string) => (await fetch(client.url + path)).text();
    for (const path of ['/', '/graphql-docs', '/health']) expect(await text(path)).toBe('our own');
    expect(await text('/console')).toContain('/console/main.js');
    client.subscribe('{ tenant }', {}, { path: '/chat' });
    await eventually(() => expect(passedOn).toEqual(['/chat']));
  });
});
