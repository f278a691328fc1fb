import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Task } from '../server.js';
import { run } from './run.js';

/** Unpacks Debian packages into the folder. It installs nothing, and needs no privileges. */
export async function unpackDebian(folder: string, packages: string[], task: Task): Promise<void> {
  await mkdir(folder, { recursive: true });
  await run('apt-get', ['download', ...packages], task, { cwd: folder }).catch((cause: Error) => {
    task.signal.throwIfAborted();
    throw new Error(`${cause.message}\nThis needs apt with current package lists (apt-get update).`, { cause });
  });
  for (const archive of (await readdir(folder)).filter((name) => name.endsWith('.deb'))) {
    await run('dpkg', ['-x', archive, '.'], task, { cwd: folder });
    await rm(join(folder, archive));
  }
}
