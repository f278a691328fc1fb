import type { Events } from '../model/events.js';

/**
 * A projection or reaction may declare an aggregate's events itself, with only the fields that it needs. A stored field
 * that it does not know is then no sign that newer code wrote the event. So each such source gets the app's aggregate
 * as its `owner`, and events are checked against that one's schemas too.
 */
export function withOwners<Follower extends { readonly sources: readonly Events[] }>(
  follower: Follower,
  aggregates: readonly Events[],
): Follower {
  const sources = follower.sources.map((source) => {
    const owner = aggregates.find(({ name }) => name === source.name);
    return owner && owner.events !== source.events ? { ...source, owner } : source;
  });
  return { ...follower, sources };
}
