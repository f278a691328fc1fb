import type { Events } from '../model/events.js';

/**
 * A projection or reaction may declare an aggregate's events itself, with only the fields that it needs. A field that it
 * leaves out is then no sign of newer code. This gives each such source the app's aggregate, whose schemas tell instead.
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
