import type { IncomingMessage, ServerResponse } from 'node:http';
import { HeaderMap, type HTTPGraphQLResponse } from '@apollo/server';
import { GraphQLError, type FormattedExecutionResult } from 'graphql';
import rawBody from 'raw-body';
import { messageOf, TidemarkError, type ErrorCode } from '../model/errors.js';
import type { Authenticate } from './authenticate.js';
import type { Operations } from './operations.js';

export const MAX_BODY_BYTES = 2 * 1024 * 1024;

/** What a body that is sent in chunks is counted as, until it has come. */
const UNKNOWN_BODY_BYTES = 128 * 1024;

const STATUS: Partial<Record<ErrorCode, number>> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  TOO_LARGE: 413,
  THROTTLED: 429,
  UNAVAILABLE: 503,
};

async function readBody(request: IncomingMessage): Promise<unknown> {
  // Apollo Server refuses a POST that comes with no body here.
  if (request.method !== 'POST' || !/^application\/json\b/i.test(request.headers['content-type'] ?? ''))
    return undefined;
  // Middleware of the app's own server may have read it already.
  if (request.readableEnded) return (request as { body?: unknown }).body;
  try {
    const body = await rawBody(request, { limit: MAX_BODY_BYTES, length: request.headers['content-length'] });
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    if ((error as rawBody.RawBodyError).status === 413) {
      throw new TidemarkError('TOO_LARGE', `The limit is ${MAX_BODY_BYTES} bytes a request.`);
    }
    throw new GraphQLError(`The body is not JSON in UTF-8: ${messageOf(error)}`, {
      extensions: { code: 'BAD_REQUEST' },
    });
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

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
  const seconds = retryAfter(body);
  if (seconds > 0) response.setHeader('retry-after', seconds);
  response
    .writeHead(
      status,
      Object.assign(headers, { 'cache-control': 'no-store', 'content-length': Buffer.byteLength(body) }),
    )
    .end(body);
}

export function refuse(operations: Operations, response: ServerResponse, error: unknown): void {
  const status = (error instanceof TidemarkError && STATUS[error.code]) || 400;
  const headers = {
    'content-type': 'application/json; charset=utf-8',
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
  };
  // What is left of a body that was refused is read and dropped, so that the client gets to see the answer.
  response.req.resume();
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
  authenticate: Authenticate,
  request: IncomingMessage,
  response: ServerResponse,
  search: string,
): Promise<void> {
  let release: (() => void) | undefined;
  try {
    const transport = { actor: (await authenticate(request.headers.authorization)).actor, request };
    const bytes = request.method === 'POST' ? Number(request.headers['content-length'] ?? UNKNOWN_BODY_BYTES) : 0;
    release = operations.admit(transport, Math.min(bytes, MAX_BODY_BYTES));
    const headers = new HeaderMap();
    for (const name in request.headers) headers.set(name, String(request.headers[name]));
    const http = { method: request.method!, headers, search, body: await readBody(request) };
    const answer = await operations.runHttp(http, transport);
    const { string: body } = answer.body as { string: string };
    send(response, statusOf(answer, body), Object.fromEntries(answer.headers), body);
  } catch (error) {
    refuse(operations, response, error);
  } finally {
    release?.();
  }
}
