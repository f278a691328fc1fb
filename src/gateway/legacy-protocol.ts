import { GRAPHQL_TRANSPORT_WS_PROTOCOL, type WebSocket as ProtocolSocket } from 'graphql-ws';

/** The subprotocol of subscriptions-transport-ws, which is the only one that GraphQL Playground speaks. */
export const LEGACY_PROTOCOL = 'graphql-ws';

interface Message {
  readonly type?: string;
  readonly id?: unknown;
  readonly payload?: unknown;
}

function parseMessage(text: string): Message {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {}; // The server closes the socket on a message that has no type.
  }
}

/** Presents a socket that speaks the older protocol as one that speaks the newer, so that one server serves both. */
export function translateLegacy(socket: ProtocolSocket): ProtocolSocket {
  return {
    protocol: GRAPHQL_TRANSPORT_WS_PROTOCOL,
    send: (text) => socket.send(text.replace(/^(\{"id":"(?:[^"\\]|\\.)*","type":)"next"/, '$1"data"')),
    close(code, reason) {
      // The close does not wait for this to leave, since the client may have stopped reading.
      const told = socket.send(JSON.stringify({ type: 'connection_error', payload: { message: reason } }));
      return Promise.all([told, socket.close(code, reason)]).then(() => undefined);
    },
    onMessage(handle) {
      // These clients do not wait for the acknowledgement before they start an operation.
      let initialised = Promise.resolve();
      socket.onMessage(async (text) => {
        const { type, id, payload } = parseMessage(text);
        const forward = (as?: string): Promise<void> => handle(JSON.stringify({ type: as, id: String(id), payload }));
        if (type === 'connection_init') return (initialised = forward(type));
        await initialised;
        if (type === 'connection_terminate') return socket.close(1000, '');
        // Starting an id again replaces the operation.
        if (type === 'start') await Promise.all([forward('complete'), forward('subscribe')]);
        else await forward(type === 'stop' ? 'complete' : undefined);
      });
    },
  };
}
