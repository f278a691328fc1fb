import type { DueWorkStore } from './due-work.js';

const MISFIT = /^The data of .+ does not fit its schema/;

/**
 * Makes due the streams that are parked because an event did not fit its schema. It runs when a consumer starts, since
 * this code may be the version that can read the event. If it is not, the stream goes back to waiting for newer code.
 */
export async function wakeMisfits(due: DueWorkStore): Promise<void> {
  const parked = { consumer: due.consumer, kind: 'stream' as const, dueAt: null, cause: { $regex: MISFIT } };
  await (await due.all()).updateMany(parked, [{ $set: { dueAt: '$$NOW' } }]);
}
