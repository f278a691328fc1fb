import { machine } from 'node:os';
import { join } from 'node:path';
import type { Task } from '../server.js';
import { cached } from './cache.js';
import { condaCreate } from './conda.js';
import { unpackDebian } from './debian.js';

export interface PostgresPrograms {
  bin: string;
  env: Record<string, string>;
}

export async function fetchPostgres(cache: string | undefined, task: Task): Promise<PostgresPrograms> {
  if (process.platform === 'linux' && process.arch === 'arm64') {
    const fetch = (folder: string): Promise<void> => unpackDebian(folder, ['postgresql-15', 'libpq5'], task);
    const folder = await cached({ title: 'PostgreSQL', key: 'postgresql-15', cache, fetch }, task);
    const libraries = join(folder, `usr/lib/${machine()}-linux-gnu`);
    return { bin: join(folder, 'usr/lib/postgresql/15/bin'), env: { LD_LIBRARY_PATH: libraries } };
  }
  const fetch = (folder: string): Promise<void> => condaCreate(folder, ['postgresql=18'], task);
  return { bin: join(await cached({ title: 'PostgreSQL', key: 'postgresql-18', cache, fetch }, task), 'bin'), env: {} };
}
