import { toStreamName } from '@event-driven-io/emmett-mongodb';
import { batched } from '../../../dist/mongo/batcher.js';
import { handleProduct, store, type ProductEvent, type Stock } from './emmett-store.js';

/** How many of a stream's waiting commands share one read and one append. */
const COMMANDS_A_TURN = Number(process.env.COMMANDS_A_TURN);

export type Decide = (stock: Stock | null) => ProductEvent;

/** The version of a command's event, or why it was refused. */
type Outcome = number | Error;

/** Emmett's handler takes a list of decisions, but one that throws would fail them all. */
async function handleInOrder(id: string, commands: readonly Decide[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  let accepted = 0;
  const decisions = commands.map((decide) => (stock: Stock | null): ProductEvent[] => {
    try {
      const event = decide(stock);
      outcomes.push(++accepted);
      return [event];
    } catch (error) {
      outcomes.push(error as Error);
      return [];
    }
  });
  const { nextExpectedStreamVersion } = await handleProduct(store, toStreamName('product', id), decisions);
  const before = Number(nextExpectedStreamVersion) - accepted;
  return outcomes.map((outcome) => (outcome instanceof Error ? outcome : before + outcome));
}

/** A run has few products, so no queue is ever removed. */
const queues = new Map<string, (decide: Decide) => Promise<Outcome>>();

/**
 * Commands that race for one stream would all but one lose and be retried. So each stream has a queue, with one append
 * in flight. Resolves to the version of the command's event.
 */
export async function queueCommand(id: string, decide: Decide): Promise<number> {
  let queue = queues.get(id);
  if (!queue) queues.set(id, (queue = batched((commands: Decide[]) => handleInOrder(id, commands), COMMANDS_A_TURN)));
  const outcome = await queue(decide);
  if (outcome instanceof Error) throw outcome;
  return outcome;
}
