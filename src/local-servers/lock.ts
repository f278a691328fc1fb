import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import lockfile from 'proper-lockfile';
import { until } from './until.js';

/** Runs the work while no other caller, in any process, has the path. A killed owner's lock lapses in 10 s. */
export async function withLock<T>(path: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  let release: (() => Promise<void>) | undefined;
  // A lock also lapses when the machine sleeps. The library's default would then crash the process from a timer.
  const onCompromised = (): void => (release = undefined);
  const acquire = async (): Promise<boolean> => {
    try {
      release = await lockfile.lock(path, { realpath: false, stale: 10_000, update: 1000, onCompromised });
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ELOCKED') return false;
      throw error;
    }
  };
  await until(acquire, Infinity, signal);
  try {
    return await work();
  } finally {
    await release?.();
  }
}
