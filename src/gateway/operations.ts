import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  ApolloServer,
  ApolloServerPlugin,
  GraphQLRequest,
  HTTPGraphQLRequest,
  HTTPGraphQLResponse,
} from '@apollo/server';
import { ApolloServerErrorCode } from '@apollo/server/errors';
import {
  createSourceEventStream,
  GraphQLError,
  OperationTypeNode,
  type ExecutionResult,
  type FormattedExecutionResult,
  type GraphQLSchema,
} from 'graphql';
import { anonymous, type Actor } from '../model/actor.js';
import { messageOf } from '../model/errors.js';
import { OverBudget, ResponseBudget, responseMemory } from '../model/response-budget.js';
import { startTrace } from '../model/tracing.js';
import type { Admission } from './admission.js';
import { createApollo } from './apollo.js';
import { Executor, type Operation } from './executor.js';
import { formatError, type ErrorPolicy } from './format-error.js';
import { variableError } from './input-errors.js';
import { Repeats, type ValidRequest } from './repeats.js';
import { logStrayRejections } from './stray-rejections.js';
import { whenSent } from './when-sent.js';

/** What a request gives beside its operation: in headers, or in its `extensions`. */
export interface RequestOptions {
  /** Whose share of each limit the request takes. */
  readonly caller?: string;
  readonly after?: unknown;
  readonly wait?: unknown;
  readonly idempotencyKey?: unknown;
  /** Asks for the tokens that are worth presenting with the next request. */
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

/** Who is calling, and over what. For a WebSocket, `request` is the one that opened it. */
export interface Transport {
  readonly actor: Actor;
  readonly request: IncomingMessage;
}

export interface OperationsOptions {
  readonly schema: GraphQLSchema;
  /** May throw, to refuse the request. */
  readonly createContext: (actor: Actor, options: RequestOptions) => OperationContext;
  /** Gives the app's own fields of the context, once for each operation. */
  readonly extendContext?: (transport: Transport) => object | Promise<object>;
  readonly plugins?: readonly ApolloServerPlugin[];
  readonly admission: Admission;
  readonly errors: ErrorPolicy;
  /** Hears of each operation that was run: its type, and how long it took. */
  readonly onOperation?: (type: string, seconds: number) => void;
}

type Messages = AsyncIterableIterator<FormattedExecutionResult>;

/** Only a WebSocket can take a subscription's messages. */
type SocketTransport = Transport & { readonly takeMessages?: (messages: Messages) => void };

function located(error: unknown): GraphQLError {
  const originalError = error instanceof Error ? error : new Error(messageOf(error), { cause: error });
  return new GraphQLError(originalError.message, { originalError });
}

/** How long to wait, if a result is only that the caller's other responses have taken its share of the memory. */
function waitForRoom({ errors }: ExecutionResult): number | undefined {
  const cause = errors?.[0]?.originalError;
  return cause instanceof OverBudget ? cause.extensions.retryAfterMs : undefined;
}

function optionsOf(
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

function conclude(context: OperationContext, result: ExecutionResult): ExecutionResult {
  const { extensions, error } = context.conclude();
  const isNew = error && !result.errors?.some(({ originalError }) => originalError === error);
  const errors = isNew ? [...(result.errors ?? []), located(error)] : result.errors;
  if (result.extensions) Object.assign(extensions, result.extensions);
  return { errors, data: result.data, extensions: extensions as ExecutionResult['extensions'] };
}

/** Every operation, from every transport, is parsed, validated and run here, so the same rules hold for all. */
export class Operations {
  private readonly apollo: ApolloServer;
  private readonly repeats: Repeats;
  private readonly executor: Executor;
  private readonly memory = responseMemory();
  private stopLoggingStrays: (() => void) | undefined;

  constructor(private readonly options: OperationsOptions) {
    this.executor = new Executor(options.schema);
    this.repeats = new Repeats((request) => this.observe(request), !options.plugins?.length);
    this.apollo = createApollo(options, this.repeats.execute, (result) => JSON.stringify(this.withExtensions(result)));
  }

  async start(): Promise<void> {
    await this.apollo.start();
    this.stopLoggingStrays = logStrayRejections(this.options.errors.logger);
  }

  stop(): Promise<void> {
    this.repeats.clear();
    this.stopLoggingStrays?.();
    this.stopLoggingStrays = undefined;
    return this.apollo.stop();
  }

  /** Throws `THROTTLED`, or returns the function to call when the operation has been answered. */
  admit(transport: Transport, bytes: number): () => void {
    const { admission } = this.options;
    return admission.admit(admission.callerOf(transport), bytes);
  }

  runHttp(request: HTTPGraphQLRequest, transport: Transport): Promise<HTTPGraphQLResponse> {
    return this.repeats.answer(this.apollo, request, transport);
  }

  /** Runs an operation that came over a WebSocket. */
  async runMessage(
    request: GraphQLRequest & { query: string },
    transport: Transport,
  ): Promise<FormattedExecutionResult | Messages> {
    let messages: Messages | undefined;
    let release: (() => void) | undefined;
    try {
      release = this.admit(transport, request.query.length + JSON.stringify(request.variables ?? null).length);
      const contextValue: SocketTransport = { ...transport, takeMessages: (taken) => (messages = taken) };
      const { body } = await this.apollo.executeOperation(request, { contextValue });
      return messages ?? this.withExtensions((body as { singleResult: FormattedExecutionResult }).singleResult);
    } catch (error) {
      await messages?.return?.();
      return this.refusal(error);
    } finally {
      release?.();
    }
  }

  /** The response to a request that never became an operation. */
  refusal(error: unknown): FormattedExecutionResult {
    return this.withExtensions({ errors: [formatError(this.options.errors, error)] });
  }

  private withExtensions(result: FormattedExecutionResult): FormattedExecutionResult {
    if (result.extensions) return result;
    const { extensions } = this.options.createContext(anonymous, {}).conclude();
    return { ...result, extensions: extensions as ExecutionResult['extensions'] };
  }

  private createContext(actor: Actor, options: RequestOptions, extra: object | undefined): OperationContext {
    const context = this.options.createContext(actor, options);
    if (!extra) return context;
    const taken = Object.keys(extra).find((name) => name in context);
    if (taken) throw new Error(`The context already has a field named ${taken}. Give yours another name.`);
    return Object.assign(context, extra);
  }

  private async observe(given: ValidRequest): Promise<ExecutionResult> {
    const { operation, request } = given;
    // Apollo Server calls an executor even when the request names no operation that the document has.
    if (!(operation as unknown)) {
      const extensions = { code: ApolloServerErrorCode.OPERATION_RESOLUTION_FAILURE };
      return { errors: [new GraphQLError('The document has no such operation. Check operationName.', { extensions })] };
    }
    const started = performance.now();
    const parent: unknown = request.http?.headers.get('traceparent') ?? request.extensions?.traceparent;
    const attributes = {
      'graphql.operation.type': operation.operation,
      'graphql.operation.name': operation.name?.value,
    };
    const span = startTrace(operation.operation, typeof parent === 'string' ? parent : undefined, attributes);
    const result = await this.run(given, span?.traceparent).catch((error: unknown) => ({ errors: [located(error)] }));
    span?.end(result.errors?.[0]?.originalError);
    this.options.onOperation?.(operation.operation, (performance.now() - started) / 1000);
    return result;
  }

  private async run(
    { document, operation: node, request, context: given }: ValidRequest,
    traceparent: string | undefined,
  ): Promise<ExecutionResult> {
    const { schema, extendContext, admission } = this.options;
    const transport = given as SocketTransport;
    const operation = { document, operation: node, variables: request.variables ?? {} };
    this.executor.checkCost(operation);
    const extra = extendContext && (await extendContext({ actor: transport.actor, request: transport.request }));
    const context = this.createContext(
      transport.actor,
      optionsOf(request, admission.callerOf(transport), traceparent),
      extra,
    );
    const result = await (node.operation === OperationTypeNode.SUBSCRIPTION
      ? this.subscribe(operation, context, transport, extra)
      : this.execute(operation, context, transport));
    const invalid =
      result.errors && result.data === undefined && variableError(schema, document, node, operation.variables);
    return conclude(context, invalid ? { errors: [located(invalid)] } : result);
  }

  private async execute(
    operation: Operation,
    context: OperationContext,
    transport: Transport,
    rootValue?: unknown,
  ): Promise<ExecutionResult> {
    const budget = context.read?.budget ?? new ResponseBudget(this.memory, this.options.admission.callerOf(transport));
    try {
      return await this.executor.execute(operation, context, budget, rootValue);
    } finally {
      if (budget.isLarge) whenSent(transport.request.socket, () => budget.close());
      else budget.close();
    }
  }

  private async subscribe(
    operation: Operation,
    contextValue: OperationContext,
    transport: SocketTransport,
    extra: object | undefined,
  ): Promise<ExecutionResult> {
    const { schema, admission } = this.options;
    if (!transport.takeMessages) {
      return {
        errors: [new GraphQLError('Send subscriptions over a WebSocket.', { extensions: { code: 'BAD_REQUEST' } })],
      };
    }
    const { document, variables: variableValues } = operation;
    const operationName = operation.operation.name?.value;
    const caller = admission.callerOf(transport);
    const leave = admission.subscribe(caller);
    const release = (): void => {
      leave();
      contextValue.read?.budget.close();
    };
    const source = await createSourceEventStream({
      schema,
      document,
      operationName,
      contextValue,
      variableValues,
    }).catch((error: unknown) => ({ errors: [located(error)] }));
    if (!(Symbol.asyncIterator in source)) {
      release();
      return source;
    }
    const answer = async (change: unknown): Promise<ExecutionResult> => {
      // A context for each message, so that no loader serves a row from an earlier one.
      const context = this.createContext(transport.actor, { caller }, extra);
      return conclude(context, await this.execute(operation, context, transport, change));
    };
    transport.takeMessages(this.messages(answer, source[Symbol.asyncIterator](), release));
    return { data: null };
  }

  /** Not a generator, whose `return` would wait for the next change of a quiet row. */
  private messages(
    answer: (change: unknown) => Promise<ExecutionResult>,
    source: AsyncIterator<unknown>,
    release: () => void,
  ): Messages {
    let hasEnded = false;
    const end = async (): Promise<IteratorReturnResult<undefined>> => {
      hasEnded = true;
      release();
      await source.return?.();
      return { done: true, value: undefined };
    };
    const messages: Messages = {
      [Symbol.asyncIterator]: () => messages,
      next: async () => {
        try {
          const change = await source.next();
          if (change.done) return await end();
          let result = await answer(change.value);
          // A message that was dropped could be the row's last, so it waits for memory instead.
          for (let wait = waitForRoom(result); wait !== undefined; wait = waitForRoom(result)) {
            await sleep(wait);
            if (hasEnded) return await end();
            result = await answer(change.value);
          }
          const { errors, data, extensions } = result;
          return {
            value: { data, extensions, errors: errors?.map((error) => formatError(this.options.errors, error)) },
          };
        } catch (error) {
          await end();
          return { value: this.refusal(error) };
        }
      },
      return: end,
    };
    return messages;
  }
}
