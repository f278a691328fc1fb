import { join } from 'node:path';
import type { Launch, Task } from '../server.js';
import { cached } from './cache.js';
import { condaCreate } from './conda.js';
import { unpackDebian } from './debian.js';

/** Whether a `mongod` run here as a local process is the x86-64 build under qemu, which is several times slower. */
export function isMongodEmulated(): boolean {
  return process.platform === 'linux' && process.arch === 'arm64';
}

export async function fetchMongod(task: Task): Promise<Launch> {
  const emulated = isMongodEmulated();
  const fetch = (folder: string): Promise<void> =>
    emulated
      ? condaCreate(folder, ['mongodb=8.0', 'sysroot_linux-64=2.28'], task, { platform: 'linux-64', glibc: '2.28' })
      : condaCreate(folder, ['mongodb=8.0'], task);
  const environment = await cached({ title: 'MongoDB', key: 'mongodb-8.0', fetch }, task);
  const mongod = join(environment, 'bin/mongod');
  if (!emulated) return { file: mongod, args: [] };

  const fetchQemu = (folder: string): Promise<void> => unpackDebian(folder, ['qemu-user-static'], task);
  const qemu = await cached({ title: 'qemu', key: 'qemu', fetch: fetchQemu }, task);
  return {
    file: join(qemu, 'usr/bin/qemu-x86_64-static'),
    args: ['-cpu', 'max', '-L', join(environment, 'x86_64-conda-linux-gnu/sysroot'), mongod],
  };
}
