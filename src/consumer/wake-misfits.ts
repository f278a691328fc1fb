import type { DueWorkStore } from './due-work.js';

const MISFIT = /^The data of .+ does not fit its schema/;

/**
 * Older builds parked a stream for an operator when an event did not fit its schema. This makes such streams due when a
 * consumer starts, since this code may be able to read the event. If not, they wait for newer code and retry unaided.
 */
export async function wakeMisfits(due: DueWorkStore): Promise<void> {
  const parked = { consumer: due.consumer, kind: 'stream' as const, dueAt: null, cause: { $regex: MISFIT } };
  await (await due.all()).updateMany(parked, [{ $set: { dueAt: '$$NOW' } }]);
}
