import type { IncomingMessage, ServerResponse } from 'node:http';

const ALLOWED_HEADERS =
  'authorization, content-type, idempotency-key, tidemark-after, tidemark-wait, apollo-require-preflight, x-apollo-operation-name';

export interface OriginPolicy {
  /** Other sites whose pages may call the gateway. */
  readonly allowed: readonly string[];
  /** In development a caller with no JWT is an admin, so only this machine's own pages and host names get in. */
  readonly loopbackOnly: boolean;
}

function isLoopback(url: string): boolean {
  return URL.canParse(url) && ['localhost', '127.0.0.1', '[::1]'].includes(new URL(url).hostname);
}

function isTrusted({ allowed, loopbackOnly }: OriginPolicy, origin: string): boolean {
  return allowed.includes(origin) || (loopbackOnly && isLoopback(origin));
}

/** Checks `Host` as well as `Origin`, since DNS rebinding lets a page reach loopback under its own name. */
export function isForeign(policy: OriginPolicy, { headers: { host, origin } }: IncomingMessage): boolean {
  return policy.loopbackOnly && (!isLoopback(`http://${host}`) || (origin !== undefined && !isTrusted(policy, origin)));
}

/** Sets the CORS headers for a trusted origin. Returns true if it has answered the request, as a preflight. */
export function answerCors(policy: OriginPolicy, request: IncomingMessage, response: ServerResponse): boolean {
  const { origin } = request.headers;
  const trusted = origin !== undefined && isTrusted(policy, origin);
  if (trusted) {
    response.setHeader('access-control-allow-origin', origin);
    response.setHeader('access-control-expose-headers', 'retry-after');
    response.setHeader('vary', 'origin');
  }
  if (request.method !== 'OPTIONS') return false;
  const preflight = { 'access-control-allow-headers': ALLOWED_HEADERS, 'access-control-max-age': '600' };
  response.writeHead(204, trusted ? preflight : {}).end();
  return true;
}
