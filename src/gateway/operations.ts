import type { IncomingMessage } from 'node:http';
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
import { startTrace } from '../model/tracing.js';
import type { Admission } from './admission.js';
import { createApollo } from './apollo.js';
import { Executor, type Operation } from './executor.js';
import { formatError, type ErrorPolicy } from './format-error.js';
import { variableError } from './input-errors.js';
import { Repeats, type ValidRequest } from './repeats.js';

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
  return new GraphQLError((error as Error).message, { originalError: error as Error });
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
  return { errors, data: result.data, extensions: extensions as ExecutionResult['extensions'] };
}

/** Every operation, from every transport, is parsed, validated and run here, so the same rules hold for all. */
export class Operations {
  private readonly apollo: ApolloServer;
  private readonly repeats: Repeats;
  private readonly executor: Executor;

  constructor(private readonly options: OperationsOptions) {
    this.executor = new Executor(options.schema);
    this.repeats = new Repeats((request) => this.observe(request), !options.plugins?.length);
    this.apollo = createApollo(options, this.repeats.execute, (result) => JSON.stringify(this.withExtensions(result)));
  }

  start(): Promise<void> {
    return this.apollo.start();
  }

  stop(): Promise<void> {
    this.repeats.clear();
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
      : this.executor.execute(operation, context));
    const invalid =
      result.errors && result.data === undefined && variableError(schema, document, node, operation.variables);
    return conclude(context, invalid ? { errors: [located(invalid)] } : result);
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
    const release = admission.subscribe(admission.callerOf(transport));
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
    // A context for each message, so that no loader serves a row from an earlier one.
    const newContext = (): OperationContext => this.createContext(transport.actor, {}, extra);
    transport.takeMessages(this.messages(operation, newContext, source[Symbol.asyncIterator](), release));
    return { data: null };
  }

  /** Not a generator, whose `return` would wait for the next change of a quiet row. */
  private messages(
    operation: Operation,
    newContext: () => OperationContext,
    source: AsyncIterator<unknown>,
    release: () => void,
  ): Messages {
    const end = async (): Promise<IteratorReturnResult<undefined>> => {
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
          const context = newContext();
          const { errors, data, extensions } = conclude(
            context,
            await this.executor.execute(operation, context, change.value),
          );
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
