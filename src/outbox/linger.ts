import { busyMeter } from '../limits/busy.js';
import { pause } from '../concurrency/retry.js';

const LINGER_MS = 30;
/**
 * Below MIN_BATCH, traffic is so light that waiting would gather little. From FULL_BATCH on, a batch is large enough.
 */
const MIN_BATCH = 8;
const FULL_BATCH = 200;

/**
 * Returns a function to await between batches, which pauses only if this process has no CPU to spare. Every batch costs
 * round trips all the way to the rows, however small it is, so a saturated process does more with fewer, larger ones.
 */
export function lingerWhenBusy(): (size: number) => Promise<void> {
  const isBusy = busyMeter();
  return async (size) => {
    if (isBusy() && size >= MIN_BATCH && size < FULL_BATCH) await pause(LINGER_MS);
  };
}
