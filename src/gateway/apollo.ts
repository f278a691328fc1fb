import {
  ApolloServer,
  type ApolloServerOptionsWithGateway,
  type ApolloServerPlugin,
  type BaseContext,
  type GraphQLRequest,
  type HTTPGraphQLRequest,
  type HTTPGraphQLResponse,
} from '@apollo/server';
import { ApolloServerErrorCode } from '@apollo/server/errors';
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginInlineTraceDisabled,
  ApolloServerPluginLandingPageDisabled,
  ApolloServerPluginSchemaReportingDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from '@apollo/server/plugin/disabled';
import {
  GraphQLError,
  type ExecutionResult,
  type FormattedExecutionResult,
  type GraphQLSchema,
  type ValidationRule,
} from 'graphql';
import { formatError, type ErrorPolicy } from './format-error.js';
import { checkShape, MAX_LEXEMES } from './limits.js';
import type { Transport, ValidRequest } from './valid-request.js';

type Gateway = ApolloServerOptionsWithGateway<BaseContext>['gateway'];
type Executor = NonNullable<Awaited<ReturnType<Gateway['load']>>['executor']>;

interface ApolloOptions {
  readonly schema: GraphQLSchema;
  readonly errors: ErrorPolicy;
  readonly plugins?: readonly ApolloServerPlugin[];
}

type Stringify = (result: FormattedExecutionResult) => string;

/** What Apollo Server makes of a request. */
export type Checked<Response> =
  /** There is nothing to run: the request is not valid, or a plugin has answered it. */
  | { readonly kind: 'answered'; readonly response: Response }
  /** Run it, and give the result to `respond`, which formats its errors and lets the plugins see it. */
  | { readonly kind: 'valid'; readonly valid: ValidRequest; respond(result: ExecutionResult): Promise<Response> };

const AWAIT_RESULT = Symbol('awaitResult');

type ContextValue = Transport & { readonly [AWAIT_RESULT]: (valid: ValidRequest) => Promise<ExecutionResult> };

/**
 * Apollo Server does everything in one call, and calls its executor half way. This cuts that call in two: the executor
 * hands the valid request to our caller, and waits until `respond` gives it the result.
 */
function check<Response>(
  transport: Transport,
  call: (context: ContextValue) => Promise<Response>,
): Promise<Checked<Response>> {
  return new Promise((resolve, reject) => {
    const awaitResult = (valid: ValidRequest): Promise<ExecutionResult> =>
      new Promise((resume) => {
        const respond = (result: ExecutionResult): Promise<Response> => {
          resume(result);
          return responding;
        };
        resolve({ kind: 'valid', valid, respond });
      });
    const responding = call({ [AWAIT_RESULT]: awaitResult, ...transport });
    responding.then((response) => resolve({ kind: 'answered', response }), reject);
  });
}

const executor: Executor = ({ document, operation, request, context }) => {
  // Apollo Server calls an executor even when the request names no operation that the document has.
  if (!(operation as unknown)) {
    const extensions = { code: ApolloServerErrorCode.OPERATION_RESOLUTION_FAILURE };
    const error = new GraphQLError('The document has no such operation. Check operationName.', { extensions });
    return Promise.resolve({ errors: [error] });
  }
  const transport = context as ContextValue;
  return transport[AWAIT_RESULT]({ document, operation, request, transport });
};

/**
 * Some of the standard rules take very long over a huge document. Every rule is set up before any of them runs, so this
 * one checks the size as it is set up, and empties a document that is too large.
 */
const refuseOversized: ValidationRule = (context) => {
  const document = context.getDocument();
  try {
    checkShape(document);
  } catch (error) {
    Object.assign(document, { definitions: [] });
    context.reportError(new GraphQLError((error as Error).message, { originalError: error as Error }));
  }
  return {};
};

/** Apollo Server's own plugins slow every request, so each is off unless the app brings it. */
function withDefaultsOff(plugins: readonly ApolloServerPlugin[]): ApolloServerPlugin[] {
  const idOf = (plugin: object): unknown => (plugin as { __internal_plugin_id__?: string }).__internal_plugin_id__;
  const off = [
    ApolloServerPluginCacheControlDisabled(),
    ApolloServerPluginInlineTraceDisabled(),
    ApolloServerPluginLandingPageDisabled(),
    ApolloServerPluginSchemaReportingDisabled(),
    ApolloServerPluginUsageReportingDisabled(),
  ];
  return [...plugins, ...off.filter((disabled) => !plugins.some((plugin) => idOf(plugin) === idOf(disabled)))];
}

function createServer({ schema, errors, plugins = [] }: ApolloOptions, stringifyResult: Stringify): ApolloServer {
  return new ApolloServer({
    // The `gateway` option is how Apollo Server takes another executor.
    gateway: {
      load: () => Promise.resolve({ executor }),
      onSchemaLoadOrUpdate(loaded) {
        loaded({ apiSchema: schema, coreSupergraphSdl: '' });
        return () => undefined;
      },
      stop: () => Promise.resolve(),
    },
    plugins: withDefaultsOff(plugins),
    introspection: true,
    includeStacktraceInErrorResponses: false,
    stopOnTerminationSignals: false,
    parseOptions: { maxTokens: MAX_LEXEMES },
    validationRules: [refuseOversized],
    logger: errors.logger,
    formatError: (_formatted, error) => formatError(errors, error),
    stringifyResult,
  });
}

/** Apollo Server as this gateway uses it: it parses, validates and formats, and runs nothing. */
export class Apollo {
  private readonly server: ApolloServer;

  constructor(options: ApolloOptions, stringify: Stringify) {
    this.server = createServer(options, stringify);
  }

  start(): Promise<void> {
    return this.server.start();
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  checkHttp(httpGraphQLRequest: HTTPGraphQLRequest, transport: Transport): Promise<Checked<HTTPGraphQLResponse>> {
    return check(transport, (context) =>
      this.server.executeHTTPGraphQLRequest({ httpGraphQLRequest, context: () => Promise.resolve(context) }),
    );
  }

  checkMessage(
    request: GraphQLRequest & { query: string },
    transport: Transport,
  ): Promise<Checked<FormattedExecutionResult>> {
    return check(transport, async (contextValue) => {
      const { body } = await this.server.executeOperation(request, { contextValue });
      return (body as { singleResult: FormattedExecutionResult }).singleResult;
    });
  }
}
