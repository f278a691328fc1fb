import { STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { HeaderMap, type HTTPGraphQLResponse } from '@apollo/server';
import { GraphQLError, type FormattedExecutionResult } from 'graphql';
import { TidemarkError, type ErrorCode } from '../errors.js';
import type { Holding } from '../limits/shares.js';
import type { Admission } from './admission.js';
import type { Authenticate } from './authenticate.js';
import type { Operations } from './operations.js';
import { discardBody, readBody } from './request-body.js';

/** Node looks this often whether any of an answer has been read since it last looked, so a stall ends within twice this. */
const UNREAD_CHECK_MS = 15_000;

const STATUS: Partial<Record<ErrorCode, number>> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  TOO_LARGE: 413,
  THROTTLED: 429,
  UNAVAILABLE: 503,
};

/** In seconds, the longest wait that any error of the response asks for. */
function retryAfter(body: string): number {
  // Errors come first in a response, so most need no second look.
  if (!body.startsWith('{"errors"') || !body.includes('"retryAfterMs"')) return 0;
  const { errors = [] } = JSON.parse(body) as FormattedExecutionResult;
  return Math.ceil(
    errors.reduce((longest, { extensions }) => Math.max(longest, Number(extensions?.retryAfterMs) || 0), 0) / 1000,
  );
}

function send(response: ServerResponse, status: number, headers: Record<string, string>, body: string): void {
  discardBody(response.req);
  // Middleware of the app's own server, such as a timeout, may have answered meanwhile.
  if (response.headersSent) return;
  const seconds = retryAfter(body);
  if (seconds > 0) response.setHeader('retry-after', seconds);
  response
    .writeHead(
      status,
      Object.assign(headers, { 'cache-control': 'no-store', 'content-length': Buffer.byteLength(body) }),
    )
    .end(body);
}

/** An answer stays in memory until its client has read it, so until then it counts against the caller's share. */
function holdUnread(response: ServerResponse, held: Holding): void {
  if (!held.take(response.writableLength)) return void response.destroy();
  // A response that is queued behind another on its connection is not told when that closes.
  const { socket } = response.req;
  const end = (): void => {
    held.end();
    socket.off('close', end);
  };
  if (socket.destroyed) return end();
  socket.setMaxListeners(0).on('close', end);
  response.once('close', end).setTimeout(UNREAD_CHECK_MS, () => response.destroy());
}

function statusOfRefusal(error: unknown): number {
  if (error instanceof TidemarkError) return STATUS[error.code] ?? 400;
  if (!(error instanceof GraphQLError)) return 500;
  return (error.extensions.http as { status?: number } | undefined)?.status ?? 400;
}

export function refuseUpgrade(stream: Duplex, status: number): void {
  const retry = status === 429 ? 'Retry-After: 1\r\n' : '';
  // Node has taken its own listeners off the connection, and an error that nothing hears would end the process.
  stream.on('error', () => stream.destroy());
  stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${retry}Connection: close\r\n\r\n`, () => stream.destroy());
}

export function refuse(operations: Operations, response: ServerResponse, error: unknown): void {
  const status = statusOfRefusal(error);
  const headers = {
    'content-type': 'application/json; charset=utf-8',
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
    ...(status === 408 && { connection: 'close' }),
  };
  send(response, status, headers, JSON.stringify(operations.refusal(error)));
}

/**
 * A client that takes `application/json` cannot tell a gateway's 400 from a proxy's, so it may drop the errors in it.
 * The GraphQL over HTTP specification therefore gives it a 200 for any request that is well formed.
 */
function statusOf({ status = 200, headers }: HTTPGraphQLResponse, body: string): number {
  if (status !== 400 || !headers.get('content-type')?.startsWith('application/json')) return status;
  const { errors } = JSON.parse(body) as FormattedExecutionResult;
  return errors?.[0]?.extensions?.code === 'BAD_REQUEST' ? 400 : 200;
}

/** GraphQL over HTTP, straight from `node:http` to Apollo Server. */
export async function serveHttp(
  operations: Operations,
  { authenticate, admission }: { authenticate: Authenticate; admission: Admission },
  request: IncomingMessage,
  response: ServerResponse,
  search: string,
): Promise<void> {
  let release: (() => void) | undefined;
  let received: Holding | undefined;
  try {
    const transport = { actor: (await authenticate(request.headers.authorization)).actor, request };
    const caller = admission.callerOf(transport);
    release = admission.admit(caller, 0);
    received = admission.holdBytes(caller);
    const headers = new HeaderMap();
    for (const name in request.headers) headers.set(name, String(request.headers[name]));
    const http = { method: request.method!, headers, search, body: await readBody(request, received) };
    const answer = await operations.runHttp(http, transport);
    const { string: body } = answer.body as { string: string };
    send(response, statusOf(answer, body), Object.fromEntries(answer.headers), body);
    if (response.writableLength > 0) holdUnread(response, admission.holdBytes(caller));
  } catch (error) {
    refuse(operations, response, error);
  } finally {
    received?.end();
    release?.();
  }
}
