import type { ApolloServerPlugin, GraphQLRequest, HTTPGraphQLRequest, HTTPGraphQLResponse } from '@apollo/server';
import type { ExecutionResult, FormattedExecutionResult } from 'graphql';
import { anonymous } from '../model/actor.js';
import { Apollo } from './apollo.js';
import { formatError, type ErrorPolicy } from './format-error.js';
import { OperationRunner, type RunnerOptions } from './operation-runner.js';
import { repeatKey, Repeats } from './repeats.js';
import { logStrayRejections } from './stray-rejections.js';
import { messagesOf, type Messages } from './subscription-messages.js';
import type { Transport } from './valid-request.js';

export interface OperationsOptions extends RunnerOptions {
  readonly plugins?: readonly ApolloServerPlugin[];
  readonly errors: ErrorPolicy;
}

/**
 * Every operation, from every transport, passes through here, so the same rules hold for all. It takes three steps:
 * Apollo Server checks the request, the runner runs it, and Apollo Server makes a response of the result. A POST that
 * repeats an accepted one skips the first step, and the last too unless it has errors.
 */
export class Operations {
  private readonly apollo: Apollo;
  private readonly runner: OperationRunner;
  private readonly repeats = new Repeats();
  private stopLoggingStrays: (() => void) | undefined;

  constructor(private readonly options: OperationsOptions) {
    this.runner = new OperationRunner(options);
    this.apollo = new Apollo(options, (result) => JSON.stringify(this.withExtensions(result)));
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

  async runHttp(http: HTTPGraphQLRequest, transport: Transport): Promise<HTTPGraphQLResponse> {
    // An app's plugins must see every request, so with plugins nothing counts as a repeat.
    const key = this.options.plugins?.length ? undefined : repeatKey(http);
    const repeat = key === undefined ? undefined : this.repeats.find(key, http, transport);
    if (!repeat) return this.runUnknown(http, transport, key);

    const { result } = await this.runner.run(repeat.valid, 'http');
    if (!result.errors) return { headers: repeat.headers, body: { kind: 'complete', string: JSON.stringify(result) } };
    // Only Apollo Server formats errors and chooses their status, and it does so only for a request that it has
    // checked.
    const checked = await this.apollo.checkHttp(http, transport);
    return checked.kind === 'valid' ? checked.respond(result) : checked.response;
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
      const checked = await this.apollo.checkMessage(request, transport);
      if (checked.kind === 'answered') return this.withExtensions(checked.response);
      const { result, subscription } = await this.runner.run(checked.valid, 'socket');
      messages = subscription && messagesOf(subscription, this.options.errors, (error) => this.refusal(error));
      const response = await checked.respond(result);
      return messages ?? this.withExtensions(response);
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

  private async runUnknown(
    http: HTTPGraphQLRequest,
    transport: Transport,
    key: string | undefined,
  ): Promise<HTTPGraphQLResponse> {
    const checked = await this.apollo.checkHttp(http, transport);
    if (checked.kind === 'answered') return checked.response;
    const { result } = await this.runner.run(checked.valid, 'http');
    const response = await checked.respond(result);
    // An error can set headers, which must not be repeated to later callers.
    const isPlain = (response.status ?? 200) === 200 && !result.errors;
    if (key !== undefined && isPlain) this.repeats.remember(key, checked.valid, response.headers);
    return response;
  }

  private withExtensions(result: FormattedExecutionResult): FormattedExecutionResult {
    if (result.extensions) return result;
    const { extensions } = this.options.createContext(anonymous, {}).conclude();
    return { ...result, extensions: extensions as ExecutionResult['extensions'] };
  }
}
