import { pino, type DestinationStream, type Logger } from 'pino';
import { messageOf } from '../errors.js';

/** A driver's error holds the documents that it failed on, so only these few fields are logged. */
function describeError(error: unknown): object {
  const { name, code, stack, cause } = (error ?? {}) as Partial<Error & { code: unknown }>;
  return {
    type: name,
    code,
    message: messageOf(error),
    stack,
    cause: cause === undefined ? undefined : messageOf(cause),
  };
}

export function createLogger(level: string, destination: DestinationStream = process.stderr): Logger {
  return pino({ level, serializers: { err: describeError } }, destination);
}
