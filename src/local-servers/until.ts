import { setTimeout } from 'node:timers/promises';

/** Asks until the answer is true. Returns false if the time runs out first, and throws if aborted. */
export async function until(
  condition: () => boolean | Promise<boolean>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    signal?.throwIfAborted();
    if (await condition()) return true;
    if (performance.now() > deadline) return false;
    await setTimeout(50);
  }
}
