import { TidemarkError } from '../errors.js';
import { FinalError } from '../model/provider.js';
import { NewerEventError } from '../domain/read-event.js';
import { backoff } from '../concurrency/retry.js';

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 15_000;

/** The tries so far at one event or timer: all of them, and those that count towards parking. */
export interface Tries {
  readonly attempts: number;
  readonly failures: number;
}

/**
 * Decides what follows a failure: a retry after `retryInMs`, or parking if that is undefined. An outage never parks.
 */
export function verdict(error: unknown, before: Tries, allowed: number): Tries & { retryInMs: number | undefined } {
  const isOutage = error instanceof NewerEventError || (error instanceof TidemarkError && error.extensions.retryable);
  const failures = before.failures + (isOutage ? 0 : 1);
  const isFinal = !isOutage && (error instanceof FinalError || error instanceof TidemarkError || failures >= allowed);
  return {
    attempts: before.attempts + 1,
    failures,
    retryInMs: isFinal ? undefined : backoff(before.attempts, FIRST_RETRY_MS, LONGEST_RETRY_MS),
  };
}
