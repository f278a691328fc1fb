import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import which from 'which';
import type { ServerStatus } from './local-server.js';
import { findConda } from './programs/conda.js';
import { serverNames, settingOf, type ServerName, type StartedServers, type Task } from './server.js';

const composeFile = fileURLToPath(new URL('../../docker-compose.yml', import.meta.url));

const addresses: Record<ServerName, string> = {
  mongodb: 'mongodb://127.0.0.1:27017/?directConnection=true',
  kafka: '127.0.0.1:9092',
  postgres: 'postgres://postgres:postgres@127.0.0.1:5432/postgres',
  connect: 'http://127.0.0.1:8083',
};

export function usesCompose(): boolean {
  return findConda() === undefined && which.sync('docker', { nothrow: true }) !== null;
}

export function wasComposed(directory: string): boolean {
  return existsSync(join(directory, 'compose'));
}

export async function composeUp(names: ServerName[], directory: string, task: Task): Promise<StartedServers> {
  task.progress(`Starting ${names.join(', ')} with Docker Compose`);
  const running = await runningServices();
  const stop = (): Promise<void> => composeStop(names.filter((name) => !running.includes(name)));
  await mkdir(directory, { recursive: true });
  await writeFile(join(directory, 'compose'), '');
  await compose(['up', '--detach', '--wait', ...names], task.signal).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { settings: Object.fromEntries(names.map((name) => [settingOf[name], addresses[name]])), stop };
}

export async function composeStop(names: readonly ServerName[]): Promise<void> {
  if (names.length > 0) await compose(['stop', ...names]);
}

export async function composeStatus(): Promise<ServerStatus[]> {
  const running = await runningServices();
  return serverNames.map((name) =>
    running.includes(name) ? { name, running: true, address: addresses[name] } : { name, running: false },
  );
}

async function runningServices(): Promise<string[]> {
  const services = await compose(['ps', '--services', '--status', 'running']).catch((cause: Error) => {
    const advice = 'Start Docker (with its Compose plugin), or install micromamba to run the servers without it.';
    throw new Error(`Docker Compose does not answer. ${advice}\n${cause.message}`, { cause });
  });
  return services.split('\n');
}

async function compose(args: string[], cancelSignal?: AbortSignal): Promise<string> {
  return (await execa('docker', ['compose', '--file', composeFile, ...args], { cancelSignal })).stdout;
}
