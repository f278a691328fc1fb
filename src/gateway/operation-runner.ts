import {
  createSourceEventStream,
  GraphQLError,
  OperationTypeNode,
  type ExecutionResult,
  type GraphQLSchema,
} from 'graphql';
import { isPromise } from 'graphql/jsutils/isPromise.js';
import type { Actor } from '../model/actor.js';
import { ResponseBudget, responseMemory } from '../limits/response-budget.js';
import { startTrace } from '../tracing.js';
import type { Admission } from './admission.js';
import { Executor, type Operation } from './executor.js';
import { variableError } from './input-errors.js';
import { located } from './located.js';
import { conclude, optionsOf, withFields, type OperationContext, type RequestOptions } from './operation-context.js';
import type { Subscription } from './subscription-messages.js';
import type { Transport, ValidRequest } from './valid-request.js';
import { whenSent } from './when-sent.js';

export interface RunnerOptions {
  readonly schema: GraphQLSchema;
  /** May throw, to refuse the request. */
  readonly createContext: (actor: Actor, options: RequestOptions) => OperationContext;
  /** Gives the app's own fields of the context, once for each operation. */
  readonly extendContext?: (transport: Transport) => object | Promise<object>;
  readonly admission: Admission;
  /** Hears of each operation that was run: its type, and how long it took. */
  readonly onOperation?: (type: string, seconds: number) => void;
}

/** Only a WebSocket can carry a subscription's messages. */
type Channel = 'http' | 'socket';

/** A subscription that has begun has an empty result, which only Apollo Server's plugins see. */
interface Outcome {
  readonly result: ExecutionResult;
  readonly subscription?: Subscription;
}

const failure = (error: unknown): Outcome => ({ result: { errors: [located(error)] } });

function andThen<Value, Next>(value: Value | Promise<Value>, next: (value: Value) => Next): Next | Promise<Next> {
  return isPromise(value) ? value.then(next) : next(value);
}

/** Runs valid operations: checks the cost, makes the context, and executes or subscribes. */
export class OperationRunner {
  private readonly executor: Executor;
  private readonly memory = responseMemory();

  constructor(private readonly options: RunnerOptions) {
    this.executor = new Executor(options.schema);
  }

  /** Traces and times the operation. Whatever goes wrong in it is in the result, with its errors not yet formatted. */
  async run(valid: ValidRequest, channel: Channel): Promise<Outcome> {
    const { operation, request } = valid;
    const started = performance.now();
    const parent: unknown = request.http?.headers.get('traceparent') ?? request.extensions?.traceparent;
    const attributes = {
      'graphql.operation.type': operation.operation,
      'graphql.operation.name': operation.name?.value,
    };
    const span = startTrace(operation.operation, typeof parent === 'string' ? parent : undefined, attributes);
    const outcome = await this.runInContext(valid, channel, span?.traceparent).catch(failure);
    span?.end(outcome.result.errors?.[0]?.originalError);
    this.options.onOperation?.(operation.operation, (performance.now() - started) / 1000);
    return outcome;
  }

  private async runInContext(
    { document, operation: node, request, transport }: ValidRequest,
    channel: Channel,
    traceparent: string | undefined,
  ): Promise<Outcome> {
    const { schema, createContext, extendContext, admission } = this.options;
    const operation = { document, operation: node, variables: request.variables ?? {} };
    this.executor.checkCost(operation);
    const extra = extendContext && (await extendContext({ actor: transport.actor, request: transport.request }));
    const options = optionsOf(request, admission.callerOf(transport), traceparent);
    const context = withFields(createContext(transport.actor, options), extra);

    const { result, subscription }: Outcome =
      node.operation !== OperationTypeNode.SUBSCRIPTION
        ? { result: await this.execute(operation, context, transport) }
        : channel === 'socket'
          ? await this.subscribe(operation, context, transport, extra)
          : needsSocket();
    const invalid =
      result.errors && result.data === undefined && variableError(schema, document, node, operation.variables);
    return { result: conclude(context, invalid ? failure(invalid).result : result), subscription };
  }

  /** It makes no promise unless a resolver does, which most messages of a subscription are spared. */
  private execute(
    operation: Operation,
    context: OperationContext,
    transport: Transport,
    rootValue?: unknown,
  ): ExecutionResult | Promise<ExecutionResult> {
    const budget = context.read?.budget ?? new ResponseBudget(this.memory, this.options.admission.callerOf(transport));
    // The executor reports every failure in its result, so there is none to catch.
    return andThen(this.executor.execute(operation, context, budget, rootValue), (result) => {
      if (budget.isLarge) whenSent(transport.request.socket, () => budget.close());
      else budget.close();
      return result;
    });
  }

  private async subscribe(
    operation: Operation,
    contextValue: OperationContext,
    transport: Transport,
    extra: object | undefined,
  ): Promise<Outcome> {
    const { schema, createContext, admission } = this.options;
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
      return { result: source };
    }
    const answer: Subscription['answer'] = (change) => {
      // A context for each message, so that no loader serves a row from an earlier one.
      const context = withFields(createContext(transport.actor, { caller }), extra);
      return andThen(this.execute(operation, context, transport, change), (result) => conclude(context, result));
    };
    return { result: { data: null }, subscription: { changes: source[Symbol.asyncIterator](), answer, release } };
  }
}

function needsSocket(): Outcome {
  const error = new GraphQLError('Send subscriptions over a WebSocket.', { extensions: { code: 'BAD_REQUEST' } });
  return { result: { errors: [error] } };
}
