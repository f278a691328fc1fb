import { busyMeter } from '../limits/busy.js';
import { pause } from '../concurrency/retry.js';

const LINGER_MS = 30;
/** A smaller batch means so few commands that a wait would gather little. A full one has spread its costs already. */
const MIN_BATCH = 8;
const FULL_BATCH = 200;

/**
 * Gives a wait to put between two batches, which is none unless this process has no CPU to spare. Every batch costs
 * round trips all the way to the rows, however small it is, so a saturated process gets more done with fewer of them.
 */
export function lingerWhenBusy(): (size: number) => Promise<void> {
  const isBusy = busyMeter();
  return async (size) => {
    if (isBusy() && size >= MIN_BATCH && size < FULL_BATCH) await pause(LINGER_MS);
  };
}
