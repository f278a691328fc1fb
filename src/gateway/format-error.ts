import { ApolloServerErrorCode } from '@apollo/server/errors';
import { GraphQLError, type GraphQLFormattedError } from 'graphql';
import type { Logger } from 'pino';
import { messageOf, TidemarkError } from '../errors.js';
import { literalError } from './input-errors.js';
import { jsonBytes } from './json-bytes.js';
import { MAX_DEPTH, MAX_LEXEMES } from './limits.js';

export interface ErrorPolicy {
  /** Recognises a failure that callers should be told of, such as a server that is away. */
  readonly explain: (error: unknown) => TidemarkError | undefined;
  /** Shows the messages of unexpected errors. For development only. */
  readonly expose: boolean;
  readonly logger: Logger;
  /** Hears the code of every error that a caller is sent. */
  readonly onError?: (code: string) => void;
}

/** graphql-js's parser stops at too many lexemes, and runs out of stack on extreme nesting. */
function parserLimit({ message }: GraphQLError): TidemarkError | undefined {
  if (/tokens\. Parsing aborted/.test(message))
    return new TidemarkError(
      'TOO_LARGE',
      `The limit is ${MAX_LEXEMES} names, values and punctuation marks in a document.`,
    );
  return /call stack/.test(message)
    ? new TidemarkError('TOO_LARGE', `The limit is ${MAX_DEPTH} levels of nesting.`)
    : undefined;
}

/** What a caller sees of an error, on any transport. Whatever was not meant for callers is logged and masked. */
export function formatError(policy: ErrorPolicy, error: unknown): GraphQLFormattedError {
  let formatted: GraphQLFormattedError;
  try {
    formatted = describe(policy, error);
    JSON.stringify(formatted.extensions);
  } catch (cause) {
    // Anything can be thrown, such as an error whose getters throw in turn, or whose details are not JSON.
    const { locations, path } = error instanceof GraphQLError ? error : ({} as Partial<GraphQLError>);
    formatted = { ...describe(policy, new Error('An error could not be described.', { cause })), locations, path };
  }
  policy.onError?.(String(formatted.extensions?.code));
  return formatted;
}

/** What masking and the usual extensions may add to an error. */
const ADDED_BYTES = 128;

/** At most how many bytes an error takes in a response. */
export function errorBytes({ message, locations, path, extensions }: GraphQLError): number {
  const located = ADDED_BYTES + jsonBytes({ message, locations, path });
  try {
    return located + jsonBytes(extensions);
  } catch {
    return located;
  }
}

function describe({ explain, expose, logger }: ErrorPolicy, error: unknown): GraphQLFormattedError {
  const { originalError, locations, path, extensions = {} } = (error ?? {}) as Partial<GraphQLError>;
  const cause = originalError ?? error;
  const isInvalid = extensions.code === ApolloServerErrorCode.GRAPHQL_VALIDATION_FAILED;
  const isUnparsed = extensions.code === ApolloServerErrorCode.GRAPHQL_PARSE_FAILED;
  const recognise = isInvalid
    ? literalError
    : isUnparsed
      ? parserLimit
      : (): TidemarkError | undefined => explain(cause);
  const known = cause instanceof TidemarkError ? cause : recognise(error as GraphQLError);
  if (known) {
    if (known.cause) logger.debug({ err: known.cause }, known.message);
    return { message: known.message, locations, path, extensions: { ...known.extensions } };
  }
  if (cause instanceof GraphQLError || isInvalid) {
    const shown = {
      code: ApolloServerErrorCode.INTERNAL_SERVER_ERROR,
      retryable: false,
      ...extensions,
      http: undefined,
    };
    return { message: messageOf(error), locations, path, extensions: shown };
  }
  logger.error({ err: cause, path }, 'A request failed');
  return {
    message: expose ? messageOf(cause) : 'Internal server error.',
    locations,
    path,
    extensions: { code: ApolloServerErrorCode.INTERNAL_SERVER_ERROR, retryable: false },
  };
}
