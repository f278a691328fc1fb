import type { DueWorkStore } from './due-work.js';

const MISFIT = /^The data of .+ does not fit its schema/;

/**
 * Has a consumer try the streams that are stored as parked because an event did not fit its schema. Such an event waits
 * for code that knows it, and this may be that code. Those that it cannot read either go on waiting by themselves.
 */
export async function wakeMisfits(due: DueWorkStore): Promise<void> {
  const parked = { consumer: due.consumer, kind: 'stream' as const, dueAt: null, cause: { $regex: MISFIT } };
  await (await due.all()).updateMany(parked, [{ $set: { dueAt: '$$NOW' } }]);
}
