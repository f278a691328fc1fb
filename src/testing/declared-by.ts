import type { Events, RawEvent } from '../model/events.js';
import type { Projection } from '../model/projection.js';
import { withOwners } from '../domain/with-owners.js';

/** The aggregate that a test made each event for. A test has no app in which to look it up. */
export const declaredBy = new WeakMap<RawEvent, Events>();

/** The projection as an app with the aggregates of these streams would run it. */
export function following(
  projection: Projection<unknown, unknown>,
  streams: readonly (readonly RawEvent[])[],
): Projection {
  const aggregates = streams.flat().flatMap((event) => declaredBy.get(event) ?? []);
  return withOwners(projection as Projection, aggregates);
}
