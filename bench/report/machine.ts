import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus, release, totalmem } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { isMongodEmulated } from '../../dist/local-servers/index.js';
import { Namespace } from '../harness/namespace.js';
import { BENCH, ROOT } from '../harness/paths.js';

const SHARED_PACKAGES = ['@apollo/server', 'express', 'graphql', 'graphql-ws', 'kafkajs', 'mongoose', 'type-graphql'];

export interface Machine {
  readonly architecture: string;
  readonly system: string;
  readonly cpu: string;
  readonly cores: number;
  readonly memoryGb: number;
  readonly mongodEmulated: boolean;
  /** Whether settings named the servers. `mongodEmulated` then assumes that `tidemark servers` started them here. */
  readonly serversGiven: boolean;
  readonly versions: Readonly<Record<string, string>>;
}

function manifest(folder: string): { version: string; dependencies: Record<string, string> } {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

function versionsIn(folder: string, packages: readonly string[]): Record<string, string> {
  return Object.fromEntries(packages.map((name) => [name, manifest(join(folder, 'node_modules', name)).version]));
}

async function commit(): Promise<string> {
  if (!existsSync(join(ROOT, '.git'))) return 'unknown';
  return (await execa('git', ['describe', '--always', '--dirty'], { cwd: ROOT })).stdout;
}

export async function describeMachine(env: NodeJS.ProcessEnv): Promise<Machine> {
  const servers = new Namespace(env);
  const admin = (await servers.cluster.connect()).getClient().db().admin();
  const { version: mongod } = await admin.serverInfo().finally(() => servers.close());
  return {
    architecture: process.arch,
    system: `${process.platform} ${release()}`,
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memoryGb: Math.round(totalmem() / 2 ** 30),
    mongodEmulated: isMongodEmulated(),
    serversGiven: Boolean(process.env.MONGODB_URI),
    versions: {
      tidemark: manifest(ROOT).version,
      commit: await commit(),
      node: process.versions.node,
      mongod,
      ...versionsIn(ROOT, SHARED_PACKAGES),
      ...versionsIn(BENCH, Object.keys(manifest(BENCH).dependencies)),
    },
  };
}
