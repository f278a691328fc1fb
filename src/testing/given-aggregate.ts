import assert from 'node:assert/strict';
import type { Actor } from '../model/actor.js';
import { stateOf, type Aggregate, type Command } from '../model/aggregate.js';
import { decide, parseInput } from '../domain/decide.js';
import { TidemarkError, type ErrorCode } from '../errors.js';
import type { EventSchemas, NewEvent } from '../model/events.js';
import { readEvent } from '../domain/read-event.js';
import { stream, TEST_TIME, type GivenEvent } from './history.js';

export interface Decision<Schemas extends EventSchemas, State> {
  /** Asserts that the command gave exactly these events. Returns the state that they lead to. */
  thenEvents(expected: readonly NewEvent<Schemas>[]): State;
  /** Asserts that the command was refused, with each of the given facts. */
  thenRefused(expected: {
    code: ErrorCode;
    reason?: string;
    field?: string;
    message?: string;
    details?: unknown;
  }): void;
}

export interface GivenAggregate<Schemas extends EventSchemas, State> {
  readonly state: State;
  /** The caller is an admin unless one is given. */
  when(command: Command<Schemas>, context?: { actor?: Actor; now?: Date }): Decision<Schemas, State>;
}

/** Tests an aggregate with no servers: `given(order, events).when(command).thenEvents(…)`. */
export function given<Schemas extends EventSchemas, State>(
  aggregate: Aggregate<Schemas, State>,
  history: readonly NoInfer<GivenEvent<Schemas>>[] = [],
): GivenAggregate<Schemas, State> {
  const stateAfter = (id: string, events: readonly GivenEvent<Schemas>[]): State =>
    stateOf(
      aggregate,
      stream(aggregate, id, events).map((raw) => readEvent(aggregate, raw)),
    );

  return {
    state: stateAfter('id', history),
    when(command, { actor = { sub: 'tester', roles: ['admin'] }, now = new Date(TEST_TIME) } = {}) {
      const id = command.streamId ?? `${aggregate.idPrefix}1`;
      const refold = (): State => stateAfter(id, history);
      const run = (): NewEvent<Schemas>[] =>
        decide(command, { state: refold(), refold }, parseInput(command), { id, now, actor }).map(
          ({ type, data }) => ({ type, data: JSON.parse(data) as unknown }) as NewEvent<Schemas>,
        );
      return {
        thenEvents(expected) {
          const events = run();
          assert.deepEqual(events, expected);
          return stateAfter(id, [...history, ...events.map((event) => ({ ...event, time: now.toISOString() }))]);
        },
        thenRefused(expected) {
          assert.throws(
            run,
            (error) => {
              if (!(error instanceof TidemarkError)) throw error;
              const facts: Record<string, unknown> = { ...error.extensions, message: error.message };
              assert.deepEqual(Object.fromEntries(Object.keys(expected).map((fact) => [fact, facts[fact]])), expected);
              return true;
            },
            'Expected the command to be refused.',
          );
        },
      };
    },
  };
}
