import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { GraphQLSchema } from 'graphql';
import { createClient } from 'graphql-ws';
import { pino } from 'pino';
import WebSocket from 'ws';
import { Admission } from '../../src/gateway/admission.js';
import { Gateway } from '../../src/gateway/gateway.js';

export interface Payload {
  query: string;
  variables?: Record<string, unknown>;
  extensions?: Record<string, unknown>;
}

/** The real gateway in front of a schema that reads no rows, so it needs no servers. */
export async function bareGateway(schema: GraphQLSchema) {
  const gateway = new Gateway({
    schema,
    path: '/graphql',
    examples: [],
    origins: { allowed: [], loopbackOnly: false },
    authenticate: async () => ({ actor: { sub: 'keeper', roles: [] }, expiresAt: Infinity }),
    admission: new Admission({ perCaller: 0, requests: 1000, subscriptions: 1000, sockets: 10, trustedProxies: [] }),
    errors: { explain: () => undefined, expose: true, logger: pino({ level: 'silent' }) },
    createContext: (actor, { idempotencyKey }) => ({
      actor,
      key: idempotencyKey,
      conclude: () => ({ extensions: {}, error: undefined }),
    }),
  });
  await gateway.start();
  const server = createServer((request, response) => gateway.handle(request, response));
  server.on('upgrade', (request, stream, head) => gateway.upgrade(request, stream, head));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}/graphql`;
  const socket = createClient({ url: `ws://${address}`, webSocketImpl: WebSocket, lazy: false, onNonLazyError() {} });
  return {
    async post(payload: Payload, accept = 'application/graphql-response+json') {
      const headers = { 'content-type': 'application/json', accept };
      const response = await fetch(`http://${address}`, { method: 'POST', headers, body: JSON.stringify(payload) });
      return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
    },
    async messages(payload: Payload): Promise<any[]> {
      const messages = [];
      for await (const message of socket.iterate(payload)) messages.push(message);
      return messages;
    },
    async stop(): Promise<void> {
      await socket.dispose();
      gateway.closeSockets();
      server.close().closeAllConnections();
      await gateway.stop();
    },
  };
}

export type BareGateway = Awaited<ReturnType<typeof bareGateway>>;
