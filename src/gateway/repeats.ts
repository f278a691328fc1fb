import type { HTTPGraphQLRequest, HTTPGraphQLResponse } from '@apollo/server';
import { LRUCache } from '../data/lru-cache.js';
import type { Transport, ValidRequest } from './valid-request.js';

/** In characters of operation text. Parsed and planned, an operation takes many times that in memory. */
const MAX_KNOWN = 256 * 1024;

type Headers = HTTPGraphQLResponse['headers'];
type Known = Pick<ValidRequest, 'document' | 'operation'> & { readonly headers: Headers };

interface Body {
  readonly query?: unknown;
  readonly operationName?: unknown;
  readonly variables?: Record<string, unknown> | null;
  readonly extensions?: Record<string, unknown> | null;
}

const isObjectOrAbsent = (value: unknown): boolean =>
  value == null || (typeof value === 'object' && !Array.isArray(value));

/** All of a plain POST that decides whether Apollo Server accepts it. Any other request has no key. */
export function repeatKey({ method, headers, body }: HTTPGraphQLRequest): string | undefined {
  const { query, operationName = null, variables, extensions } = (body ?? {}) as Body;
  if (method !== 'POST' || typeof query !== 'string') return undefined;
  if (operationName !== null && typeof operationName !== 'string') return undefined;
  if (!isObjectOrAbsent(variables) || !isObjectOrAbsent(extensions) || extensions?.persistedQuery) return undefined;
  return `${headers.get('content-type')}\n${headers.get('accept') ?? ''}\n${operationName?.length}\n${operationName}${query}`;
}

/**
 * For each request, Apollo Server hashes the text and negotiates media types, which is a large part of a small query's
 * cost. Clients send the same few operations again and again, so this remembers those that it has accepted. A request
 * that differs only in its variables, extensions and caller can then be run at once.
 */
export class Repeats {
  private readonly known = new LRUCache<string, Known>({ maxSize: MAX_KNOWN, sizeCalculation: (_, key) => key.length });

  /** The request, ready to run, and the headers for a response with no errors. */
  find(
    key: string,
    http: HTTPGraphQLRequest,
    transport: Transport,
  ): { valid: ValidRequest; headers: Headers } | undefined {
    const known = this.known.get(key);
    if (!known) return undefined;
    const { document, operation, headers } = known;
    const { variables, extensions } = http.body as Body;
    const request = { http, variables: variables ?? undefined, extensions: extensions ?? undefined };
    return { valid: { document, operation, request, transport }, headers };
  }

  remember(key: string, { document, operation }: ValidRequest, headers: Headers): void {
    this.known.set(key, { document, operation, headers });
  }

  clear(): void {
    this.known.clear();
  }
}
