import type { ApolloServer, HTTPGraphQLRequest, HTTPGraphQLResponse } from '@apollo/server';
import type { ExecutionResult } from 'graphql';
import { LRUCache } from 'lru-cache';
import type { ApolloRequest } from './apollo.js';

/** In characters of operations. Parsed and compiled, each takes about a hundred times that. */
const MAX_KNOWN = 256 * 1024;

/** What it takes to run an operation that Apollo Server has found valid. */
export type ValidRequest = Pick<ApolloRequest, 'document' | 'operation' | 'context'> & {
  readonly request: Pick<ApolloRequest['request'], 'variables' | 'extensions'> & {
    readonly http?: { readonly headers: { get(name: string): string | null | undefined } };
  };
};

type Known = Pick<ApolloRequest, 'document' | 'operation'> & Pick<HTTPGraphQLResponse, 'headers'>;

/** Travels through Apollo Server in the context. */
interface Passage {
  result?: ExecutionResult;
  valid?: ValidRequest;
}

interface Body {
  readonly query?: unknown;
  readonly operationName?: unknown;
  readonly variables?: Record<string, unknown> | null;
  readonly extensions?: Record<string, unknown> | null;
}

const isObjectOrAbsent = (value: unknown): boolean =>
  value == null || (typeof value === 'object' && !Array.isArray(value));

/** All of a plain POST that Apollo Server's verdict depends on. */
function keyOf({ method, headers, body }: HTTPGraphQLRequest): string | undefined {
  const { query, operationName = null, variables, extensions } = (body ?? {}) as Body;
  if (method !== 'POST' || typeof query !== 'string') return undefined;
  if (operationName !== null && typeof operationName !== 'string') return undefined;
  if (!isObjectOrAbsent(variables) || !isObjectOrAbsent(extensions) || extensions?.persistedQuery) return undefined;
  return `${headers.get('content-type')}\n${headers.get('accept') ?? ''}\n${operationName?.length}\n${operationName}${query}`;
}

/**
 * Remembers the requests that Apollo Server has accepted. One that differs only in its variables, extensions and caller
 * is run at once, which spares it a hash of its text and the negotiation of its media types. If that gives errors, the
 * result goes back through Apollo Server, which formats them and chooses the status.
 */
export class Repeats {
  private readonly known = new LRUCache<string, Known>({ maxSize: MAX_KNOWN, sizeCalculation: (_, key) => key.length });

  constructor(
    private readonly run: (request: ValidRequest) => Promise<ExecutionResult>,
    /** False for an app with plugins, which must see every request. */
    private readonly enabled: boolean,
  ) {}

  /** Apollo Server's executor. */
  readonly execute = async (request: ValidRequest): Promise<ExecutionResult> => {
    const { passage = {} } = request.context as { passage?: Passage };
    passage.valid = request;
    return (passage.result ??= await this.run(request));
  };

  async answer(apollo: ApolloServer, http: HTTPGraphQLRequest, context: object): Promise<HTTPGraphQLResponse> {
    const key = this.enabled ? keyOf(http) : undefined;
    const known = key === undefined ? undefined : this.known.get(key);
    const passage: Passage = {};
    if (known) {
      const { document, operation, headers } = known;
      const { variables, extensions } = http.body as Body;
      const request = { http, variables: variables ?? undefined, extensions: extensions ?? undefined };
      const result = await this.run({ document, operation, request, context });
      if (!result.errors) return { headers, body: { kind: 'complete', string: JSON.stringify(result) } };
      passage.result = result;
    }
    const response = await apollo.executeHTTPGraphQLRequest({
      httpGraphQLRequest: http,
      context: () => Promise.resolve({ passage, ...context }),
    });
    // An error can set headers, which must not be repeated to later callers.
    const isPlain = (response.status ?? 200) === 200 && !passage.result?.errors;
    if (key !== undefined && !known && passage.valid?.operation && isPlain) {
      const { document, operation } = passage.valid;
      this.known.set(key, { document, operation, headers: response.headers });
    }
    return response;
  }

  clear(): void {
    this.known.clear();
  }
}
