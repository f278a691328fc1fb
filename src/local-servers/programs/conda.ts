import which from 'which';
import type { Task } from '../server.js';
import { run } from './run.js';

export function findConda(): string | undefined {
  // The shell set-up of micromamba and conda defines a function, and may leave the program itself off PATH.
  const candidates = ['micromamba', 'mamba', 'conda', process.env.MAMBA_EXE, process.env.CONDA_EXE];
  return candidates.map((name) => name && which.sync(name, { nothrow: true })).find(Boolean) ?? undefined;
}

/** Creates an environment of conda-forge packages. `foreign` asks for the builds of another platform. */
export async function condaCreate(
  folder: string,
  packages: string[],
  task: Task,
  foreign?: { platform: string; glibc: string },
): Promise<void> {
  const conda = findConda();
  if (conda === undefined) {
    throw new Error(
      'Local servers need micromamba (or mamba or conda), or Docker, and none is on PATH. Install one of them, ' +
        'or name your own servers in MONGODB_URI, KAFKA_BROKERS, POSTGRES_URL and KAFKA_CONNECT_URL.',
    );
  }
  const args = ['create', '--yes', '--quiet', '--prefix', folder, '--override-channels', '--channel', 'conda-forge'];
  if (foreign) args.push('--platform', foreign.platform);
  await run(conda, [...args, ...packages], task, { env: foreign && { CONDA_OVERRIDE_GLIBC: foreign.glibc } });
}
