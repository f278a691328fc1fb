import { existsSync } from 'node:fs';
import { chown, lstat, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';

export interface Account {
  uid: number;
  gid: number;
}

const nobody: Account = { uid: 65534, gid: 65534 };

/** Who runs a server that refuses root. Undefined means the current user will do. */
export function unprivilegedAccount(): Account | undefined {
  return process.getuid?.() === 0 ? nobody : undefined;
}

/** A folder of root's that other accounts can enter, as they usually cannot enter root's home. */
export async function openFolder(): Promise<string> {
  const folder = '/var/tmp/tidemark-root';
  await mkdir(folder, { recursive: true, mode: 0o755 });
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== 0 || (stats.mode & 0o022) !== 0) {
    throw new Error(`Expected ${folder} to be a folder that only root can write to. Remove it and try again.`);
  }
  return folder;
}

/**
 * Makes a folder for the account at the path. If the account cannot reach it, the path becomes a link to one elsewhere.
 */
export async function makeFolderFor(account: Account | undefined, path: string): Promise<void> {
  if (existsSync(path)) return;
  // There may be a link whose folder has been removed.
  await rm(path, { force: true });
  if (account && (await execa('test', ['-x', dirname(path)], { ...account, cwd: '/', reject: false })).failed) {
    await symlink(await mkdtemp(join(await openFolder(), 'data-')), path);
  } else {
    await mkdir(path, { mode: 0o700 });
  }
  if (account) await chown(path, account.uid, account.gid);
}
