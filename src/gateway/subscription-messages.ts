import { setTimeout as sleep } from 'node:timers/promises';
import type { ExecutionResult, FormattedExecutionResult } from 'graphql';
import { isPromise } from 'graphql/jsutils/isPromise.js';
import { OverBudget } from '../limits/response-budget.js';
import { formatError, type ErrorPolicy } from './format-error.js';

export type Messages = AsyncIterableIterator<FormattedExecutionResult>;

/** A subscription that has begun. */
export interface Subscription {
  readonly changes: AsyncIterator<unknown>;
  /** Runs the subscription's selection on one change. */
  answer(change: unknown): ExecutionResult | Promise<ExecutionResult>;
  /** Gives back its share of the limits. */
  release(): void;
}

/** How long to wait, if a result is only that the caller's other responses have taken its share of the memory. */
function waitForRoom({ errors }: ExecutionResult): number | undefined {
  const cause = errors?.[0]?.originalError;
  return cause instanceof OverBudget ? cause.extensions.retryAfterMs : undefined;
}

/**
 * What a subscriber is sent. A failure ends it, with `refusal` as the last message. It is written as an iterator and
 * not a generator, whose `return` would wait for the next change of a row that may never change.
 */
export function messagesOf(
  subscription: Subscription,
  policy: ErrorPolicy,
  refusal: (error: unknown) => FormattedExecutionResult,
): Messages {
  let hasEnded = false;
  const end = async (): Promise<IteratorReturnResult<undefined>> => {
    hasEnded = true;
    subscription.release();
    await subscription.changes.return?.();
    return { done: true, value: undefined };
  };
  const messages: Messages = {
    [Symbol.asyncIterator]: () => messages,
    next: async () => {
      try {
        const change = await subscription.changes.next();
        if (change.done) return await end();
        const answer = subscription.answer(change.value);
        let result = isPromise(answer) ? await answer : answer;
        // A message that was dropped could be the row's last, so it waits for memory instead.
        for (let wait = waitForRoom(result); wait !== undefined; wait = waitForRoom(result)) {
          await sleep(wait);
          if (hasEnded) return await end();
          result = await subscription.answer(change.value);
        }
        const { errors, data, extensions } = result;
        if (!errors) return { value: { data, extensions } };
        return { value: { data, extensions, errors: errors.map((error) => formatError(policy, error)) } };
      } catch (error) {
        await end();
        return { value: refusal(error) };
      }
    },
    return: end,
  };
  return messages;
}
