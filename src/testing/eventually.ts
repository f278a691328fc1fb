import { pause } from '../concurrency/retry.js';

/** Runs `check` until it no longer throws, and gives its result. After `timeoutMs` it throws the last failure. */
export async function eventually<Result>(check: () => Result | Promise<Result>, timeoutMs = 30_000): Promise<Result> {
  for (const deadline = performance.now() + timeoutMs; ; await pause(25)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}
