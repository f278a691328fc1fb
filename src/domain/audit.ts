import { differences } from '../data/differences.js';
import { messageOf } from '../errors.js';
import type { Event } from '../model/events.js';
import { copyOf } from '../data/plain-json.js';
import type { Projection } from '../model/projection.js';

/** The fields in which a row differs from what the projection's audit makes of the same events. */
export function auditRow(projection: Projection, id: string, data: unknown, events: readonly Event[]): string[] {
  if (!projection.audit) return [];
  try {
    const expected = projection.audit(copyOf(events), id);
    if (expected === null || data === null) return differences(expected, data);
    const row = data as Record<string, unknown>;
    return differences(expected, Object.fromEntries(Object.keys(expected).map((field) => [field, row[field]])));
  } catch (error) {
    return [`(the audit throws: ${messageOf(error)})`];
  }
}
