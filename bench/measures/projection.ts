import type { Contender } from '../harness/contender.js';
import { until } from '../harness/until.js';

type Count = () => Promise<number>;

/** For each read model, how many orders it holds. */
async function countsOf({ program, namespace }: Contender): Promise<[Count, ...Count[]]> {
  const { database, orders, customers } = await program.readModels(namespace);
  const db = await namespace.cluster.database(database).native();
  // From the collection's metadata: a true count would scan, and take CPU from the contender.
  const inOrders: Count = () => db.collection(orders).estimatedDocumentCount({ readConcern: 'local' });
  if (!customers) return [inOrders];
  const total = [{ $group: { _id: null, sum: { $sum: `$${customers.orderCount}` } } }];
  const inCustomers: Count = async () =>
    (await db.collection(customers.collection).aggregate<{ sum: number }>(total).next())?.sum ?? 0;
  return [inOrders, inCustomers];
}

export async function projectedOrders(contender: Contender): Promise<number> {
  const [inOrders] = await countsOf(contender);
  return inOrders();
}

async function untilCounted({ child }: Contender, count: Count, expected: number, what: string): Promise<void> {
  await until(`${expected} ${what}`, async () => {
    child.checkRunning();
    const now = await count();
    if (now > expected) throw new Error(`Expected ${expected} ${what}, got ${now}.`);
    return now === expected;
  });
}

/** Waits until each read model holds exactly this many orders. */
export async function untilProjected(contender: Contender, orders: number): Promise<void> {
  for (const count of await countsOf(contender)) await untilCounted(contender, count, orders, 'projected orders');
}

async function timersOf({ program: { timers }, namespace }: Contender): Promise<Count | undefined> {
  if (!timers) return undefined;
  const collection = (await namespace.cluster.database(timers.database).native()).collection(timers.collection);
  return () => collection.estimatedDocumentCount({ readConcern: 'local' });
}

/**
 * Call it before placing orders. The function that it gives waits until the contender has done all that this many new
 * orders ask of it: their rows, and their timers if it sets any. So no work is left for after the clock has stopped.
 */
export async function expectOrders(contender: Contender): Promise<(placed: number) => Promise<void>> {
  const timers = await timersOf(contender);
  const before = { orders: await projectedOrders(contender), timers: (await timers?.()) ?? 0 };
  return async (placed) => {
    await untilProjected(contender, before.orders + placed);
    if (timers) await untilCounted(contender, timers, before.timers + placed, 'timers');
  };
}
