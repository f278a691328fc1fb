import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import getPort from 'get-port';
import type { Ports } from './server.js';

export const loopback = '127.0.0.1';

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, loopback);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(2000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Keeps each earlier port that is still free. */
export async function choosePorts(earlier: Ports | undefined): Promise<Ports> {
  return { client: await choosePort(earlier?.client), internal: await choosePort(earlier?.internal) };
}

async function choosePort(earlier: number | undefined): Promise<number> {
  if (earlier !== undefined && !(await isListening(earlier))) return earlier;
  // Below the ports of outgoing connections, one of which could take a server's port while it is down.
  return getPort({ host: loopback, port: Array.from({ length: 20 }, () => randomInt(20_000, 32_000)) });
}
