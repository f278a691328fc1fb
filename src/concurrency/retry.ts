import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';

/** The one retry policy: doubling from `firstMs` to `maxMs`, with jitter so that processes do not retry in step. */
export function backoff(attempt: number, firstMs = 100, maxMs = 2000): number {
  return Math.min(maxMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Waits, and ends early with no error when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

const HEALTHY_AFTER_MS = 10_000;

/** Runs `work` again whenever it ends or fails, until the signal aborts. This is how every role outlives an outage. */
export async function keepRunning(logger: Logger, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    const started = performance.now();
    try {
      await work();
    } catch (error) {
      if (performance.now() - started > HEALTHY_AFTER_MS) failures = 0;
      // Logged at the 1st, 2nd, 4th, 8th… failure, so that a long outage does not flood the log.
      if (!signal.aborted && (failures & (failures + 1)) === 0) logger.warn({ err: error }, 'Failed; trying again');
    }
    await pause(backoff(failures), signal);
  }
}

/** Runs `work` with a signal that aborts with the parent's, on `abort()`, and when the work is over. */
export async function withScope<Result>(
  parent: AbortSignal,
  work: (signal: AbortSignal, abort: (reason?: unknown) => void) => Promise<Result>,
): Promise<Result> {
  const scope = new AbortController();
  const follow = (): void => scope.abort(parent.reason);
  if (parent.aborted) follow();
  parent.addEventListener('abort', follow);
  try {
    return await work(scope.signal, (reason) => scope.abort(reason));
  } finally {
    parent.removeEventListener('abort', follow);
    scope.abort();
  }
}

/** Runs tasks side by side. When one ends, the others are stopped and awaited, and the first failure is thrown. */
export function runTogether(parent: AbortSignal, tasks: ((signal: AbortSignal) => Promise<void>)[]): Promise<void> {
  return withScope(parent, async (signal, abort) => {
    const running = tasks.map((task) => task(signal));
    try {
      await Promise.race(running);
    } finally {
      abort();
      await Promise.allSettled(running);
    }
  });
}

/** Shares one result among all callers, and tries again on the next call after a failure. */
export function once<Result>(make: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () =>
    (result ??= make().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}
