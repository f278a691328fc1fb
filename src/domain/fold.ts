import { changeRow } from '../data/change-row.js';
import type { Event, RawEvent } from '../model/events.js';
import { ID_RULE, isId } from '../model/names.js';
import { copyOf, isContainer } from '../data/plain-json.js';
import type { Projection } from '../model/projection.js';
import { copyOfEvent, readSharedEvent } from './read-event.js';

/** `data` is null for a row that was removed, or whose stream has had no event that the projection handles. */
export interface FoldedRow {
  readonly version: number;
  readonly data: unknown;
}

/** Its data is shared: a key, a fold and an audit each get a copy. */
export function readEventFor(projection: Projection, raw: RawEvent): Event {
  return readSharedEvent(projection.sources[projection.follows.indexOf(raw.aggregate)]!, raw);
}

/** The ids of the rows that an event touches. */
export function keysOf(projection: Projection, event: Event): readonly string[] {
  if (!projection.gathers) return [event.streamId];
  const handler = projection.handlers.get(event.type);
  if (!handler) return [];
  const lent = handler.key && copyOfEvent(event);
  const keys = new Set([lent ? handler.key(lent.data, lent) : event.streamId].flat());
  for (const key of keys) {
    if (!isId(key)) throw new Error(`The key for ${event.type} is not a row's id: ${ID_RULE}.`);
  }
  return [...keys];
}

/** An index holds an array once for each item, and a cursor cannot point at an array or an object. */
function checkListed({ listed }: Projection, data: unknown): void {
  const field = isContainer(data) ? listed.find((name) => isContainer(data[name])) : undefined;
  if (field !== undefined) {
    throw new Error(`Expected text, a number, a boolean or null at ${field}, since a list sorts or filters on it.`);
  }
}

/**
 * Folds one event into a row. The projector, rebuilds, reconciliation and the test kit all use it. The row that it
 * returns can be stored and shares no object with anything. The old row may be changed; the event is not.
 */
export function foldEvent(projection: Projection, row: FoldedRow | undefined, event: Event, key: string): FoldedRow {
  const version = projection.gathers ? (row?.version ?? 0) + 1 : event.version;
  const handler = projection.handlers.get(event.type);
  if (!handler) return { version, data: row?.data ?? null };
  const data = changeRow(row?.data ?? copyOf(projection.initial(key)), (before) => {
    const lent = copyOfEvent(event);
    const after = handler.fold(before, lent.data, lent, key);
    if (typeof after !== 'object' || Array.isArray(after) || after instanceof Promise) {
      throw new Error(`The fold for ${event.type} must return the row, or null to remove it.`);
    }
    return after;
  });
  checkListed(projection, data);
  return { version, data };
}
