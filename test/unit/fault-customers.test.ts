import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { couldBeCustomer } from '../faults/check/customers.js';

interface Order {
  readonly euros: number;
  /** How many of its events the log has, and how many of them the row must have. */
  readonly stored: number;
  readonly required: number;
}

const eventsOf = ({ euros, stored, required }: Order): any[] =>
  [1, 2]
    .slice(0, stored)
    .map((version) => ({ data: { totalAmount: euros }, notBefore: 0, needed: version <= required }));

/** As `[version, orderCount, totalSpent]`, by trying every prefix of every order. */
function everyRow([order, ...rest]: readonly Order[]): number[][] {
  if (!order) return [[0, 0, 0]];
  const prefixes = [0, 1, 2].filter(
    (length) => length <= order.stored && length >= Math.min(order.required, order.stored),
  );
  return everyRow(rest).flatMap(([version, count, total]) =>
    prefixes.map((length) => [version + length, count + Math.min(length, 1), total + (length === 1 ? order.euros : 0)]),
  );
}

test("a customer's row is accepted exactly if some prefixes of the orders give it", async () => {
  const between = (min: number, max: number) => fc.integer({ min, max });
  const orders = fc.array(fc.record({ euros: between(1, 3), stored: between(1, 2), required: between(0, 2) }), {
    maxLength: 6,
  });
  const error = fc.tuple(between(-1, 1), between(-1, 1), between(-2, 2));
  const property = fc.property(orders, fc.nat(), error, (all, pick, errors) => {
    const possible = everyRow(all);
    const chosen = possible[pick % possible.length]!;
    for (const tried of [chosen, chosen.map((value, index) => value + errors[index]!)]) {
      const [version, orderCount, totalSpent] = tried;
      const saw: any = { row: { version, data: { orderCount, totalSpent } }, at: 1 };
      const accepted = couldBeCustomer(saw, all.map(eventsOf), (event: any) => event.needed);
      expect(accepted).toBe(possible.map(String).includes(String(tried)));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
