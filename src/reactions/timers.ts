import type { Logger } from 'pino';
import { causeOf } from '../consumer/dead-letters.js';
import type { DueWorkStore, StoredTimer, TimerWork } from '../consumer/due-work.js';
import type { Aggregate, Command } from '../model/aggregate.js';
import type { Reaction } from '../model/reaction.js';
import { inputOf, isRefusal, sendOptions, type Ports } from './run-handler.js';
import { verdict } from './verdict.js';

function commandOf(aggregates: readonly Aggregate[], { aggregate, name, streamId, input }: StoredTimer): Command {
  const makers = aggregates.find((candidate) => candidate.name === aggregate)?.commands as
    Record<string, (...args: unknown[]) => Command> | undefined;
  const make = makers?.[name];
  if (!make) throw new Error(`The timer's command ${name} of ${aggregate} is not in this code.`);
  return streamId === null ? make(inputOf({ input })) : make(streamId, inputOf({ input }));
}

/**
 * A timer's command id is fixed when it is set, so it takes effect once however many processes fire it. A refused
 * command counts as fired.
 */
export async function fireTimer(
  reaction: Reaction,
  aggregates: readonly Aggregate[],
  ports: Ports,
  timer: StoredTimer,
): Promise<void> {
  try {
    await ports.send(commandOf(aggregates, timer), sendOptions(reaction.name, timer));
  } catch (error) {
    // Input that the command no longer accepts is a fault in the code, not the domain's answer.
    if (!isRefusal(error) || error.code === 'BAD_USER_INPUT') throw error;
  }
}

export async function fireTimers(
  { reaction, due, logger }: { reaction: Reaction; due: DueWorkStore; logger: Logger },
  timers: readonly TimerWork[],
  fire: (timer: StoredTimer) => Promise<void>,
): Promise<void> {
  if (timers.length === 0) return;
  const writes = timers.map(async ({ _id, key, timer, attempts, failures = 0, parked }) => {
    // The same key may meanwhile have been set again, which is another timer.
    const filter = { _id, 'timer.commandId': timer.commandId };
    try {
      await fire(timer);
      return { deleteOne: { filter } };
    } catch (error) {
      const { retryInMs, ...tries } = verdict(error, { attempts, failures }, reaction.attempts);
      const dueAt = retryInMs === undefined ? null : due.clock.now(retryInMs);
      if (dueAt === null) logger.error({ err: error, timer: key }, 'Parked a timer');
      return {
        updateOne: {
          filter,
          update: { $set: { ...tries, dueAt, cause: causeOf(error), parked: parked === true || dueAt === null } },
        },
      };
    }
  });
  await (await due.all()).bulkWrite(await Promise.all(writes), { ordered: false });
}
