import type { ExecutionResult } from 'graphql';
import type { Actor } from '../model/actor.js';
import type { ResponseBudget } from '../limits/response-budget.js';
import { located } from './located.js';
import type { ValidRequest } from './valid-request.js';

/** What a request gives beside its operation: in headers, or in its `extensions`. */
export interface RequestOptions {
  /** Whose share of each limit the request takes. */
  readonly caller?: string;
  readonly after?: unknown;
  readonly wait?: unknown;
  readonly idempotencyKey?: unknown;
  /** Asks for the consistency tokens that are worth presenting with the next request. */
  readonly tokens?: boolean;
  /** Of the operation's span, if it is being traced. */
  readonly traceparent?: string;
}

export interface OperationContext {
  readonly actor: Actor;
  /** If resolvers can read rows, execution spends from the same budget as they do. */
  readonly read?: { readonly budget: ResponseBudget };
  /** What to add to the result, once all its resolvers have run. */
  conclude(): { extensions: object; error: Error | undefined };
}

export function optionsOf(
  { http, extensions }: ValidRequest['request'],
  caller: string,
  traceparent: string | undefined,
): RequestOptions {
  return {
    caller,
    after: ([] as unknown[]).concat(http?.headers.get('tidemark-after') ?? [], extensions?.after ?? []),
    wait: http?.headers.get('tidemark-wait') ?? extensions?.wait,
    idempotencyKey: http?.headers.get('idempotency-key') ?? extensions?.idempotencyKey,
    tokens: extensions?.tokens === true,
    traceparent,
  };
}

/** Adds the app's own fields to a context. */
export function withFields(context: OperationContext, extra: object | undefined): OperationContext {
  if (!extra) return context;
  const taken = Object.keys(extra).find((name) => name in context);
  if (taken) throw new Error(`The context already has a field named ${taken}. Give yours another name.`);
  return Object.assign(context, extra);
}

/** Adds to a result what its context has to say, such as how fresh the rows were. */
export function conclude(context: OperationContext, result: ExecutionResult): ExecutionResult {
  const { extensions, error } = context.conclude();
  const isNew = error && !result.errors?.some(({ originalError }) => originalError === error);
  const errors = isNew ? [...(result.errors ?? []), located(error)] : result.errors;
  if (result.extensions) Object.assign(extensions, result.extensions);
  return { errors, data: result.data, extensions: extensions as ExecutionResult['extensions'] };
}
