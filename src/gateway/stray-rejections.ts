import type { Logger } from 'pino';

/** Those of the gateways that are running. The listener belongs to the process, so they share one. */
const loggers: Logger[] = [];

function log(reason: unknown): void {
  const message = 'A promise was rejected, and nothing waits for it';
  try {
    loggers[0]!.error({ err: reason }, message);
  } catch {
    // Even reading the reason can throw.
    loggers[0]!.error(message);
  }
}

/**
 * A resolver can make a promise that execution never sees: a call that it does not await, or a property that the caller
 * did not select. Node ends the process when one rejects, so any caller who can bring that about could stop the
 * gateway. Until the returned function is called, such rejections are logged instead.
 */
export function logStrayRejections(logger: Logger): () => void {
  if (loggers.push(logger) === 1) process.on('unhandledRejection', log);
  return () => {
    loggers.splice(loggers.indexOf(logger), 1);
    if (loggers.length === 0) process.off('unhandledRejection', log);
  };
}
