import { PROJECTIONS, type History, type Read } from './history.js';

/** After a clock changes, `asOf` is at the present again within this time. */
export const PRESENT_WITHIN_MS = 10_000;

/** The gateways and projections for which no read in the time allowed had an `asOf` later than `since`, and not to come. */
export function stillBehind(reads: readonly Read[], since: number): string[] {
  const present = reads.filter(({ saw }) => {
    const asOf = saw?.freshness.asOf;
    return asOf && asOf > since && asOf <= saw.at && saw.at <= since + PRESENT_WITHIN_MS;
  });
  const shown = new Set(present.flatMap(({ gateway, saw }) => [gateway, saw!.projection]));
  return [...new Set(reads.map(({ gateway }) => gateway)), ...PROJECTIONS].filter((name) => !shown.has(name));
}

/** Judges each time that clocks were put right, and each time that they went wrong for longer than is allowed. */
export function* asOfsLeftBehind({ wrongClocks, reads }: History): Iterable<string> {
  for (const { from, to } of wrongClocks) {
    for (const change of to - from > PRESENT_WITHIN_MS ? [from, to] : [to]) {
      for (const name of stillBehind(reads, change)) {
        yield `${name} had no asOf of the present in time after the clocks changed at ${new Date(change).toISOString()}`;
      }
    }
  }
}
