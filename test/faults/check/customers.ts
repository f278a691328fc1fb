import { centsOf, ENDS_ORDER } from './folds.js';
import type { Sighting } from './history.js';
import { indexBy } from './index-by.js';
import type { DatedEvent } from './timeline.js';

// A customer's row gathers many orders, in no order between them, so midway there is no one row to compare it with.

/** The events of an order that its customer's row counts: its placing, and its end if it has one. */
export type CountedOrder = readonly DatedEvent[];

/** One way in which a row may lack events of an order, and what that does to its total. */
interface Omission {
  readonly placings: number;
  readonly ends: number;
  readonly cents: number;
}

export function ordersByCustomer(streams: Map<string, DatedEvent[]>): Map<string, CountedOrder[]> {
  const orders = [...streams.values()]
    .filter(([first]) => first!.type === 'OrderPlaced')
    .map(([placed, ...rest]) => [placed!, ...rest.filter(({ type }) => ENDS_ORDER.includes(type))]);
  return indexBy(orders, ([placed]) => placed!.data.customerId);
}

function omissionsOf([placed, ended]: CountedOrder, mustHave: (event: DatedEvent) => boolean): Omission[] {
  const cents = centsOf(placed!.data.totalAmount);
  if (mustHave(ended ?? placed!)) return [];
  if (!ended) return [{ placings: 1, ends: 0, cents: -cents }];
  return [{ placings: 0, ends: 1, cents }, ...(mustHave(placed!) ? [] : [{ placings: 1, ends: 1, cents: 0 }])];
}

const divisor = (a: number, b: number): number => (b === 0 ? Math.abs(a) : divisor(b, a % b));

/**
 * Whether at most one omission from each order adds up to what is wanted. It is a subset sum: for each count of placings
 * and ends left out, the totals that can be reached are the bits of a BigInt.
 */
function canAddUp(orders: readonly Omission[][], wanted: Omission): boolean {
  const amounts = orders.flat().map(({ cents }) => Math.abs(cents));
  const unit = amounts.reduce(divisor, wanted.cents) || 1;
  const zero = BigInt((wanted.placings * Math.max(0, ...amounts)) / unit);
  const reached = Array.from({ length: wanted.placings + 1 }, () => Array<bigint>(wanted.ends + 1).fill(0n));
  reached[0]![0] = 1n << zero;
  // Of orders that are alike, no more can matter than there are events to leave out.
  const kinds = indexBy(orders, (omissions) => JSON.stringify(omissions)).values();
  for (const omissions of [...kinds].flatMap((alike) => alike.slice(0, wanted.placings + wanted.ends))) {
    for (let placings = wanted.placings; placings >= 0; placings--) {
      for (let ends = wanted.ends; ends >= 0; ends--) {
        for (const omission of omissions) {
          const before = reached[placings - omission.placings]?.[ends - omission.ends];
          if (before) reached[placings]![ends]! |= before << BigInt(omission.cents / unit);
        }
      }
    }
  }
  const bit = zero + BigInt(wanted.cents / unit);
  return bit >= 0n && ((reached[wanted.placings]![wanted.ends]! >> bit) & 1n) === 1n;
}

/** Whether the row is the fold of some prefix of each order as it then stood, with all the events that it must have. */
export function couldBeCustomer(
  { row, at }: Sighting,
  orders: readonly CountedOrder[] = [],
  mustHave: (event: DatedEvent) => boolean = () => false,
): boolean {
  const stood = orders
    .map((events) => events.filter(({ notBefore }) => notBefore <= at))
    .filter(({ length }) => length > 0);
  const standing = stood.filter(({ length }) => length === 1);
  const total = standing.reduce((sum, [placed]) => sum + centsOf(placed!.data.totalAmount), 0);
  const orderCount = Number(row?.data.orderCount ?? 0);
  const endCount = (row?.version ?? 0) - orderCount;
  const wanted = {
    placings: stood.length - orderCount,
    ends: stood.length - standing.length - endCount,
    cents: centsOf(row?.data.totalSpent ?? 0) - total,
  };
  if (![orderCount, endCount, wanted.placings, wanted.ends].every((count) => count >= 0)) return false;
  const omissions = stood.map((order) => omissionsOf(order, mustHave)).filter(({ length }) => length > 0);
  return Number.isInteger(wanted.cents) && canAddUp(omissions, wanted);
}
