import { isDeepStrictEqual } from 'node:util';
import { acknowledgements, isRefusal, streamOf, UNKNOWN } from './answers.js';
import { centsOf, ENDS_ORDER } from './folds.js';
import type { History, Intent, LoggedEvent } from './history.js';
import { indexBy } from './index-by.js';
import { earliest } from './timeline.js';

/** No reaction makes these. */
const CLIENTS_EVENTS = ['ProductAdded', 'StockAdded', 'OrderPlaced', 'OrderCancelled'];

function carriesOut({ type, data }: LoggedEvent, intent: Intent): boolean {
  switch (intent.name) {
    case 'addProduct':
      return type === 'ProductAdded' && data.price === intent.price;
    case 'addStock':
      return type === 'StockAdded' && data.quantity === intent.quantity;
    case 'placeOrder':
      return (
        type === 'OrderPlaced' &&
        data.customerId === intent.customerId &&
        isDeepStrictEqual(data.items, intent.items) &&
        centsOf(data.totalAmount) ===
          intent.items.reduce((sum, { price, quantity }) => sum + centsOf(price) * quantity, 0)
      );
    case 'cancelOrder':
      return type === 'OrderCancelled';
  }
}

export function* lostCommands({ commands, log }: History): Iterable<string> {
  const stored = indexBy(log, ({ commandId }) => commandId);
  for (const command of commands) {
    for (const { receipt } of acknowledgements(command)) {
      const [stream, { version }] = [streamOf(command, receipt), receipt];
      const event = stored.get(command.id)?.find((found) => found.stream === stream && found.version === version);
      if (!event || !carriesOut(event, command.intent)) {
        yield `${command.id} was acknowledged as ${stream}@${version}, which the log does not bear out`;
      }
    }
  }
  const sent = new Set(commands.map(({ id }) => id));
  for (const { stream, version, type, commandId } of log) {
    if (CLIENTS_EVENTS.includes(type) && !sent.has(commandId))
      yield `no client asked for the ${type} at ${stream}@${version}`;
  }
}

/** Each command that the clients send makes exactly one event. */
export function* repeatedCommands({ commands, log }: History): Iterable<string> {
  const stored = indexBy(log, ({ commandId }) => commandId);
  for (const command of commands) {
    const copies = stored.get(command.id)?.length ?? 0;
    const firsts = acknowledgements(command).filter(({ receipt }) => !receipt.replayed).length;
    if (copies > 1) yield `${command.id} is in the log ${copies} times`;
    else if (firsts > 1) yield `${command.id} was answered as new ${firsts} times`;
  }
}

export function* brokenStreams({ commands, log }: History): Iterable<string> {
  for (const [stream, events] of indexBy(log, (event) => event.stream)) {
    const wrong = events.findIndex(({ version }, index) => version !== index + 1);
    if (wrong >= 0) yield `${stream} has version ${events[wrong]!.version} in place ${wrong + 1}`;
  }
  const stored = indexBy(log, ({ commandId }) => commandId);
  for (const { id, expectedVersion } of commands) {
    const event = stored.get(id)?.[0];
    if (event && expectedVersion !== undefined && event.version !== expectedVersion + 1) {
      yield `${id} expected version ${expectedVersion} and was stored as ${event.version}`;
    }
  }
}

/** The clients expect only versions that they have seen, so a conflict is right only if the stream had moved on. */
export function* falseRefusals(history: History): Iterable<string> {
  const { commands, log } = history;
  const stored = indexBy(log, ({ commandId }) => commandId);
  const streams = indexBy(log, ({ stream }) => stream);
  for (const command of commands) {
    const { id, attempts, expectedVersion = Infinity } = command;
    const mayBeStored = attempts.some(
      ({ receipt, failure = '' }) => receipt?.replayed === false || UNKNOWN.includes(failure),
    );
    if (stored.has(id) && (attempts.some(isRefusal) || !mayBeStored)) {
      yield `${id} is in the log, but was answered ${attempts.map(({ failure }) => failure ?? 'as a repeat').join(', ')}`;
    }
    for (const { failure, endedAt } of attempts.filter(isRefusal)) {
      const isCause = ({ version, type }: LoggedEvent): boolean =>
        failure === 'VERSION_CONFLICT' ? version > expectedVersion : ENDS_ORDER.includes(type);
      const cause = streams.get(streamOf(command))?.find(isCause);
      if (!cause || earliest(cause.time, history) > endedAt)
        yield `${id} was answered ${failure} with no cause in the log`;
    }
  }
}
