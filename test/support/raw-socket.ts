import { once } from 'node:events';
import WebSocket from 'ws';

/** A mask of zeros is skipped at both ends. Any other makes large messages slow under Jest. */
const generateMask = (mask: Buffer): void => void mask.fill(0);

/** A WebSocket with no client library, for tests that pause it, cut it or read its close code. */
export async function rawSocket(url: string, parameters: object = {}, protocol = 'graphql-transport-ws') {
  const socket = new WebSocket(`${url.replace(/^http/, 'ws')}/graphql`, protocol, { generateMask });
  const messages: any[] = [];
  const send = (message: object): void => socket.send(JSON.stringify(message));
  const closed = new Promise<number>((resolve) => socket.once('close', resolve));
  socket.on('message', (data) => messages.push(JSON.parse(String(data))));
  await once(socket, 'open');
  send({ type: 'connection_init', payload: parameters });
  await Promise.race([once(socket, 'message'), closed]);
  return {
    socket,
    messages,
    closed,
    send,
    subscribe: (query: string, variables?: object, id = '1'): void =>
      send({ id, type: protocol === 'graphql-ws' ? 'start' : 'subscribe', payload: { query, variables } }),
    results: (): any[] => messages.filter(({ type }) => type === 'next' || type === 'data').map((m) => m.payload),
  };
}
