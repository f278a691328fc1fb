import { GraphQLError } from 'graphql';
import { messageOf } from '../errors.js';

/** Makes whatever was thrown outside a resolver into an entry for a result's `errors`. */
export function located(error: unknown): GraphQLError {
  const originalError = error instanceof Error ? error : new Error(messageOf(error), { cause: error });
  return new GraphQLError(originalError.message, { originalError });
}
