import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { refuseUpgrade } from '../gateway/http.js';
import { messageOf, SetupError } from '../errors.js';
import { DRAIN_MS, type Runtime } from './runtime.js';

/** Longer than common load balancers keep an idle connection, so that they close it first. */
const KEEP_ALIVE_MS = 75_000;
/** A client that sends its request this slowly is holding capacity that others could use. */
const REQUEST_TIMEOUT_MS = 30_000;
/** Room for the most consistency tokens that `Tidemark-After` may hold. */
const MAX_HEADER_BYTES = 64 * 1024;
const LISTEN_BACKLOG = 4096;
const IDLE_SWEEP_MS = 50;

export interface Listening {
  readonly port: number;
  /** Takes no new request, lets those under way finish, and closes the sockets so that their clients reconnect. */
  close(): Promise<void>;
}

export async function listen(runtime: Runtime, port: number, host: string | undefined): Promise<Listening> {
  const limits = {
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    maxHeaderSize: MAX_HEADER_BYTES,
  };
  const server = createServer(limits, (request, response) => {
    if (!server.listening) response.setHeader('connection', 'close');
    if (runtime.handle(request, response)) return;
    if (request.url === '/' && runtime.serves) response.writeHead(302, { location: '/graphql' }).end();
    else response.writeHead(404, { 'content-type': 'text/plain' }).end('Not found\n');
  });
  server.on('upgrade', (request, stream, head) => {
    if (!runtime.upgrade(request, stream, head)) refuseUpgrade(stream, 404);
  });
  await once(server.listen(port, host, LISTEN_BACKLOG), 'listening').catch((error: unknown) => {
    throw new SetupError(`Cannot listen on port ${port}: ${messageOf(error)}. Set PORT to a free one.`);
  });

  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      runtime.closeSockets();
      const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await closed;
      clearInterval(sweep);
      clearTimeout(cutOff);
    },
  };
}
