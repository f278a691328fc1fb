import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, realpath, rm, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import envPaths from 'env-paths';
import { withLock } from '../lock.js';
import type { Task } from '../server.js';

export interface Program {
  title: string;
  /** Names the folder, so it must change whenever the contents would. */
  key: string;
  /** Omit it for the user's cache folder. */
  cache?: string;
  /** Creates the folder and fills it. */
  fetch(folder: string): Promise<void>;
}

/**
 * Returns the folder that holds a program, fetching it on first use.
 *
 * A conda environment cannot be renamed, so each attempt fills a folder of its own and a link then publishes it. A
 * killed attempt leaves no link, and its surviving children cannot write into the next attempt's folder.
 */
export async function cached(program: Program, task: Task): Promise<string> {
  const cache = program.cache ?? envPaths('tidemark', { suffix: '' }).cache;
  const link = join(cache, `${program.key}-${process.arch}`);
  const fetchOnce = async (): Promise<void> => {
    if (existsSync(link)) return;
    const leftovers = (await readdir(cache)).filter((name) => name.startsWith(`${basename(link)}@`));
    await Promise.allSettled([link, ...leftovers.map((name) => join(cache, name))].map(remove));
    const folder = `${link}@${randomBytes(4).toString('hex')}`;
    try {
      await program.fetch(folder);
      await symlink(basename(folder), link);
    } catch (error) {
      await Promise.allSettled([remove(folder)]);
      throw error;
    }
  };
  if (!existsSync(link)) {
    task.progress(`Fetching ${program.title} (first use only)`);
    await withLock(link, fetchOnce, task.signal);
  }
  return realpath(link);
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
