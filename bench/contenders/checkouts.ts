import type { Bench } from '../harness/bench.js';
import { OTHER, SUBJECT, type Figure, type Target } from '../harness/job.js';

/**
 * Makes an entrant for this checkout, and one for the checkout that `--against` names if there is any. `make` gets the
 * folder, which is undefined for this one.
 */
export async function forEachCheckout<Entrant>(
  { against }: Bench,
  make: (checkout: string | undefined) => Entrant | Promise<Entrant>,
): Promise<Record<string, Entrant>> {
  const own = { [SUBJECT]: await make(undefined) };
  return against === undefined ? own : { ...own, [OTHER]: await make(against) };
}

/** The target for a rate that both checkouts were measured on. */
export function noSlowerThanOther({ against }: Bench): Target[] {
  return against === undefined ? [] : [{ name: 'floor', against: OTHER, atLeast: 0.9 }];
}

/** The figure without its targets against contenders that have had no turn. */
export function withinPair({ targets, ...figure }: Figure): Figure {
  return { ...figure, targets: targets.filter(({ against }) => against === undefined || against in figure.samples) };
}
