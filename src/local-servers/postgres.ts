import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { lchown, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { loopback } from './ports.js';
import { fetchPostgres } from './programs/postgres.js';
import { run } from './programs/run.js';
import type { Launch, Server, Task } from './server.js';
import { makeFolderFor, openFolder, unprivilegedAccount } from './unprivileged.js';
import { until } from './until.js';

const parameters = {
  listen_addresses: loopback,
  unix_socket_directories: '',
  wal_level: 'logical',
  max_replication_slots: 64,
  max_wal_senders: 64,
};

export const postgres: Server = {
  title: 'PostgreSQL',
  // SIGTERM would wait for every client to leave.
  stopSignal: 'SIGINT',

  address({ folder, ports }) {
    const password = readFileSync(join(folder, 'data/password'), 'utf8');
    return `postgres://postgres:${password}@${loopback}:${ports.client}/postgres`;
  },

  async prepare({ folder, ports }, task) {
    const account = unprivilegedAccount();
    const { bin, env } = await fetchPostgres(account && (await openFolder()), task);
    await makeFolderFor(account, join(folder, 'data'));
    const data = await realpath(join(folder, 'data'));
    const cluster = join(data, 'cluster');
    const options = { ...account, cwd: data, env: { ...env, LC_ALL: 'C' } };
    if (!existsSync(cluster)) await createCluster(join(bin, 'initdb'), data, options, task);

    const settings = Object.entries({ ...parameters, port: ports.client });
    const args = ['-D', cluster, ...settings.flatMap(([name, value]) => ['-c', `${name}=${value}`])];
    const launch = { file: join(bin, 'postgres'), args, ...options };
    if (existsSync(join(cluster, 'postmaster.pid'))) await recover(launch, cluster, task);
    return launch;
  },

  // The eighth line is the server's state, which is what pg_ctl waits on too.
  async isReady({ folder }) {
    const lines = (await readFile(join(folder, 'data/cluster/postmaster.pid'), 'utf8')).split('\n');
    return lines[7]?.trim() === 'ready';
  },
};

/** The superuser can run programs, so it gets a password even on loopback. A half-made cluster is never used. */
async function createCluster(
  initdb: string,
  data: string,
  options: Omit<Launch, 'file' | 'args'>,
  task: Task,
): Promise<void> {
  const [password, unfinished] = [join(data, 'password'), join(data, 'unfinished')];
  await Promise.all([password, unfinished].map((path) => rm(path, { recursive: true, force: true })));
  await writeFile(password, randomBytes(16).toString('hex'), { mode: 0o600, flag: 'wx' });
  if (options.uid !== undefined && options.gid !== undefined) await lchown(password, options.uid, options.gid);
  const access = ['--username=postgres', `--pwfile=${password}`, '--auth=scram-sha-256'];
  await run(initdb, ['-D', unfinished, ...access, '--encoding=UTF8', '--locale=C', '--no-sync'], task, options);
  await rename(unfinished, join(data, 'cluster'));
}

/**
 * After a crash the pid file may name an unrelated process, and the old server's children take a moment to exit.
 * PostgreSQL refuses to start until they have left its shared memory, so a run in single-user mode tells when they
 * have.
 */
async function recover({ file, args, ...options }: Launch, cluster: string, task: Task): Promise<void> {
  await rm(join(cluster, 'postmaster.pid'));
  const isAlone = async (): Promise<boolean> => {
    const single = ['--single', ...args, 'postgres'];
    const { stderr } = await execa(file, single, { ...options, stdin: 'ignore', reject: false });
    return !stderr.includes('still in use');
  };
  await until(isAlone, 30_000, task.signal);
}
