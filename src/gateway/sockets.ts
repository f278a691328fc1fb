import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { parse, type ExecutionResult, type GraphQLSchema } from 'graphql';
import {
  CloseCode,
  GRAPHQL_TRANSPORT_WS_PROTOCOL,
  makeServer,
  type Server,
  type SubscribePayload,
  type WebSocket as ProtocolSocket,
} from 'graphql-ws';
import type { Logger } from 'pino';
import { WebSocketServer, type WebSocket } from 'ws';
import { TidemarkError } from '../errors.js';
import type { Holding } from '../limits/shares.js';
import type { Admission } from './admission.js';
import type { Authenticate, Caller } from './authenticate.js';
import { refuseUpgrade } from './http.js';
import { LEGACY_PROTOCOL, translateLegacy } from './legacy-protocol.js';
import { closeSocket, MeteredSocket, NO_SHARE_LEFT, TRY_AGAIN_LATER } from './metered-socket.js';
import type { Operations } from './operations.js';
import { MAX_BODY_BYTES } from './request-body.js';

const PING_MS = 20_000;
const MAX_TIMER_MS = 2 ** 31 - 1;
const GOING_AWAY = 1001;

/** graphql-ws wants a document of its own. It gets this one, and the caller's goes to Apollo Server unparsed. */
const PLACEHOLDER = parse('subscription { _ }');

interface Connection {
  readonly socket: WebSocket;
  readonly request: IncomingMessage;
  readonly place: Holding;
  readonly bytes: Holding;
  caller?: Caller;
}

export interface SocketsOptions {
  readonly schema: GraphQLSchema;
  readonly authenticate: Authenticate;
  readonly admission: Admission;
  readonly logger: Logger;
}

function authorizationOf(
  parameters: Record<string, unknown> | undefined,
  request: IncomingMessage,
): string | undefined {
  const [, given] = Object.entries(parameters ?? {}).find(([name]) => name.toLowerCase() === 'authorization') ?? [];
  return given == null ? request.headers.authorization : typeof given === 'string' ? given : 'not text';
}

/** GraphQL over WebSockets, in both subprotocols. */
export class Sockets {
  private readonly server: Server<Connection>;
  private readonly listener = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_BODY_BYTES,
    // MeteredSocket answers pings, so that unread answers count.
    autoPong: false,
    handleProtocols: (offered) =>
      [GRAPHQL_TRANSPORT_WS_PROTOCOL, LEGACY_PROTOCOL].find((name) => offered.has(name)) ?? false,
  });

  constructor(
    operations: Operations,
    private readonly options: SocketsOptions,
  ) {
    const { schema } = options;
    this.server = makeServer<Record<string, unknown> | undefined, Connection>({
      onConnect: (context) => {
        const authorization = authorizationOf(context.connectionParams, context.extra.request);
        // graphql-ws would keep the parameters, whatever their size, for as long as the socket is open.
        Object.assign(context, { connectionParams: undefined });
        return this.admit(context.extra, authorization);
      },
      onSubscribe: ({ extra }, _id, payload) => ({ schema, document: PLACEHOLDER, contextValue: { extra, payload } }),
      async subscribe({ contextValue }) {
        const { extra, payload } = contextValue as { extra: Connection; payload: SubscribePayload };
        const { query, operationName, variables, extensions } = payload;
        const request = {
          query,
          operationName: operationName ?? undefined,
          variables: variables ?? undefined,
          extensions: extensions ?? undefined,
        };
        return (await operations.runMessage(request, {
          actor: extra.caller!.actor,
          request: extra.request,
        })) as ExecutionResult;
      },
      // Results are already formatted.
      onNext: (_context, _id, _payload, _args, result) => result,
    });
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    if (stream.destroyed) return;
    const { place, bytes } = this.options.admission.holdSocket(request);
    stream.once('close', () => [place, bytes].forEach((held) => held.end()));
    const headerBytes = request.rawHeaders.reduce((sum, text) => sum + text.length, request.url!.length);
    if (!place.take(1) || !bytes.take(headerBytes)) return refuseUpgrade(stream, 429);
    this.listener.handleUpgrade(request, stream, head, (socket) =>
      this.serve({ socket, request, place, bytes }, new MeteredSocket(socket, stream, bytes)),
    );
  }

  /** Closes every socket with a code on which clients connect again. */
  close(): void {
    for (const socket of this.listener.clients) closeSocket(socket, GOING_AWAY, 'The gateway is stopping');
    this.listener.close();
  }

  private async admit(connection: Connection, authorization: string | undefined): Promise<boolean> {
    const { socket, request, place, bytes } = connection;
    const { authenticate, admission } = this.options;
    try {
      connection.caller = await authenticate(authorization);
    } catch (error) {
      if (error instanceof TidemarkError && error.extensions.retryable)
        closeSocket(socket, TRY_AGAIN_LATER, error.message);
      return false;
    }
    const { actor, expiresAt } = connection.caller;
    if (socket.readyState !== socket.OPEN) return false;
    const caller = admission.callerOf({ actor, request });
    if (actor.sub !== null && !(place.moveTo(caller) && bytes.moveTo(caller))) {
      closeSocket(socket, TRY_AGAIN_LATER, NO_SHARE_LEFT);
      return false;
    }
    if (Number.isFinite(expiresAt)) {
      const left = expiresAt - Date.now();
      // A timer cannot run for longer, and on this code clients connect again.
      const [code, reason] =
        left > MAX_TIMER_MS ? [GOING_AWAY, 'Connect again'] : [CloseCode.Forbidden, 'The token has expired'];
      const timer = setTimeout(() => closeSocket(socket, code, reason), Math.min(left, MAX_TIMER_MS));
      socket.once('close', () => clearTimeout(timer));
    }
    return true;
  }

  private serve(connection: Connection, metered: MeteredSocket): void {
    const { socket } = connection;
    const { logger } = this.options;
    const fail = (error: unknown): void => {
      logger.error({ err: error }, 'A WebSocket could not be served');
      closeSocket(socket, CloseCode.InternalServerError, 'Internal server error');
    };
    const plain: ProtocolSocket = {
      protocol: socket.protocol,
      send: (text) => metered.send(text),
      close: (code, reason) => closeSocket(socket, code, reason),
      onMessage: (handle) => metered.onMessage((text) => handle(text).catch(fail)),
    };
    const closed = this.server.opened(socket.protocol === LEGACY_PROTOCOL ? translateLegacy(plain) : plain, connection);

    let answered = true;
    const ping = setInterval(() => {
      if (!answered) return socket.terminate();
      answered = false;
      socket.ping();
    }, PING_MS);
    socket.on('pong', () => (answered = true));
    socket.on('error', (error) => logger.debug({ err: error }, 'A WebSocket failed'));
    socket.once('close', (code, reason) => {
      clearInterval(ping);
      closed(code, reason.toString()).catch(fail);
    });
  }
}
