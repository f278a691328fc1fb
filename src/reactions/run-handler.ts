import type { StoredTimer } from '../consumer/due-work.js';
import type { AnyCommand, Command } from '../model/aggregate.js';
import { parseInput } from '../domain/decide.js';
import { copyOf } from '../data/plain-json.js';
import { TidemarkError } from '../errors.js';
import type { Event } from '../model/events.js';
import { ID_RULE, isId } from '../model/names.js';
import { FinalError, type Call, type Provider } from '../model/provider.js';
import type { Effects, Reaction } from '../model/reaction.js';
import type { Setting } from '../model/setting.js';
import { encodeValue } from '../model/topic.js';
import { continueTrace, within } from '../tracing.js';
import { whyInexact } from '../data/why-inexact.js';
import { Given } from '../mutations/given.js';
import { digest, type SendOptions } from '../mutations/request.js';
import { Series } from '../mutations/series.js';

/** The I/O behind a reaction's effects. The reactor supplies the real thing, and the test kit a simulation. */
export interface Ports {
  send(command: Command, options: SendOptions): Promise<{ events: readonly Event[] }>;
  call(provider: Provider, key: string, call: Call<unknown>): Promise<unknown>;
  setting(setting: Setting): unknown;
}

/** The effects that are stored together with the checkpoint that says that the event was handled. */
export interface Deferred {
  readonly event: Event;
  /** By key; null cancels. */
  readonly timers: Map<string, { dueAt: Date; timer: StoredTimer } | null>;
  readonly records: { topic: string; key: string | null; value: string }[];
}

/**
 * A handler that ran twice may have set a timer twice, with different input under one command id. `idSuffices` makes
 * the second count as a repeat of the first, and not as a reused id.
 */
export function sendOptions(
  reaction: string,
  ids: Pick<StoredTimer, 'commandId' | 'correlationId' | 'causationId'>,
): SendOptions {
  const { commandId, correlationId, causationId } = ids;
  const caller = `reaction:${reaction}`;
  return {
    actor: { sub: caller, roles: ['admin'] },
    caller,
    commandId,
    correlationId,
    causationId,
    storeOutcome: true,
    idSuffices: true,
  };
}

export function inputOf({ input }: Pick<StoredTimer, 'input'>): unknown {
  return input === '' ? undefined : JSON.parse(input);
}

export function isRefusal(error: unknown): error is TidemarkError {
  return error instanceof TidemarkError && !error.extensions.retryable && error.code !== 'COMMAND_ID_REUSED';
}

function describe(effect: string, { aggregate, name, streamId = '' }: AnyCommand): string {
  return [effect, aggregate.name, name, streamId].join('\n');
}

/** Runs a reaction's handler for one event, and returns once all that it began has ended. */
export function runHandler(reaction: Reaction, event: Event, ports: Ports): Promise<Deferred> {
  const parent = reaction.handlers.has(event.type) ? event.traceparent : undefined;
  const span = continueTrace(`react ${reaction.name}`, parent, { 'tidemark.event': event.id });
  return within([span], run(reaction, event, ports, span?.traceparent));
}

async function run(reaction: Reaction, event: Event, ports: Ports, traceparent: string | undefined): Promise<Deferred> {
  const deferred: Deferred = { event, timers: new Map(), records: [] };
  const handler = reaction.handlers.get(event.type);
  if (!handler) return deferred;

  const idOf = (what: string, nth: number): string => digest(reaction.name, event.id, what, String(nth));
  // An effect's id comes from its description and a count of identical ones. A single counter would give concurrent
  // effects different ids when the handler runs again.
  const counts = new Map<string, number>();
  const idFor = (what: string): string => {
    const count = counts.get(what) ?? 0;
    counts.set(what, count + 1);
    return idOf(what, count);
  };
  const cause = { correlationId: event.correlationId, causationId: event.id };
  let series: Series | undefined;
  const optionsFor = (command: Command): SendOptions => {
    const kindOf = (sent: AnyCommand): string => describe('send', sent);
    series ??= new Series({
      given: new Given([event.streamId, event.data]),
      kindOf,
      idOf: (sent, nth) => ({ commandId: idOf(kindOf(sent), nth) }),
    });
    const first = sendOptions(reaction.name, { commandId: idOf(kindOf(command), 0), ...cause });
    return { ...first, idSuffices: false, series, traceparent };
  };

  // An effect that failed with a retryable error must run again, even if the handler caught it or did not await it.
  const begun: Promise<void>[] = [];
  let interruption: TidemarkError | undefined;
  const track = <Result>(effect: Promise<Result>): Promise<Result> => {
    const note = (error: unknown): void => {
      if (error instanceof TidemarkError && error.extensions.retryable) interruption ??= error;
    };
    begun.push(effect.then(() => undefined, note));
    return effect;
  };
  const send = async (command: Command): Promise<readonly Event[]> =>
    (await ports.send(command, optionsFor(command))).events;

  const effects: Effects = {
    send: (command) => track(send(command)) as never,
    attempt: (command) =>
      track(
        send(command).then(
          () => undefined,
          (error: unknown) => (isRefusal(error) ? error : Promise.reject(error as Error)),
        ),
      ),
    call: (provider, call, { key = idFor(`call\n${provider.name}`) } = {}) =>
      track(ports.call(provider, key, call)) as never,
    setting: (setting) => ports.setting(setting) as never,

    setTimer(key, afterMs, command) {
      const dueAt = new Date(Date.parse(event.time) + afterMs);
      if (!isId(key)) throw new FinalError(`A timer's key: ${ID_RULE}.`);
      if (Number.isNaN(dueAt.getTime()))
        throw new FinalError(`Expected a timer's delay in milliseconds; got ${afterMs}.`);
      const { aggregate, name, streamId = null } = command;
      const input = JSON.stringify(command.input) ?? '';
      // Validate the input after a trip through JSON, so that what JSON loses fails now and not when the timer fires.
      parseInput({ ...command, input: inputOf({ input }) });
      const change = whyInexact(command.input, command.definition.input);
      if (change) throw new FinalError(`The input of the timer ${key} cannot be stored: ${change}.`);
      const timer = {
        aggregate: aggregate.name,
        name,
        streamId,
        input,
        commandId: idFor(describe('timer', command)),
        ...cause,
      };
      deferred.timers.set(key, { dueAt, timer });
    },
    cancelTimer: (key) => void deferred.timers.set(key, null),

    publish(topic, value, key) {
      if (!reaction.publishes.some(({ name }) => name === topic.name)) {
        throw new FinalError(
          `The reaction ${reaction.name} publishes to ${topic.name}. Add that topic to its publishes.`,
        );
      }
      if (key !== undefined && !isId(key)) throw new FinalError(`A record's key: ${ID_RULE}.`);
      deferred.records.push({ topic: topic.name, key: key ?? null, value: encodeValue(topic, value) });
    },
  };

  // The handler gets a copy, since it may change the event and then run again.
  const lent = copyOf(event);
  const [outcome] = await Promise.allSettled([(async () => await handler(lent.data, effects, lent))()]);
  while (begun.length > 0) await Promise.all(begun.splice(0));
  if (interruption) throw interruption;
  if (outcome.status === 'rejected') throw outcome.reason;
  return deferred;
}
