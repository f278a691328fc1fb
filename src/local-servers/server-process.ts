import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isAlive, signalIfAlive, type ProcessIdentity } from './process-identity.js';
import { readRecord, updateRecord } from './record.js';
import type { Launch, Place, Server } from './server.js';
import { until } from './until.js';

const readyWithinMs = 180_000;
const cleanExitWithinMs = 30_000;

export function logOf(folder: string): string {
  return join(folder, 'server.log');
}

/** Runs the server in a session of its own, so that it outlives this process and misses the terminal's Ctrl-C. */
export async function launchProcess(folder: string, { file, args, env, ...options }: Launch): Promise<void> {
  if (existsSync(logOf(folder))) renameSync(logOf(folder), join(folder, 'previous.log'));
  const log = openSync(logOf(folder), 'a');
  try {
    const child = spawn(file, args, {
      cwd: folder,
      ...options,
      env: { ...process.env, ...env },
      detached: true,
      stdio: ['ignore', log, log],
    });
    child.unref();
    updateRecord(folder, { process: child.pid === undefined ? undefined : identify(child.pid) });
    await once(child, 'spawn');
  } finally {
    closeSync(log);
  }
}

export async function awaitReady(server: Server, place: Place, signal: AbortSignal): Promise<void> {
  const identity = readRecord(place.folder).process;
  let lastAnswer = '';
  const isReady = async (): Promise<boolean> => {
    if (!isAlive(identity)) throw new Error(`it exited, and its log ends:\n${endOfLog(place.folder)}`);
    return server.isReady(place).catch((error: unknown) => {
      lastAnswer = ` (${String(error)})`;
      return false;
    });
  };
  if (!(await until(isReady, readyWithinMs, signal))) {
    throw new Error(`it was not ready after ${readyWithinMs / 1000} s${lastAnswer}`);
  }
}

/** Returns once the process has gone, by force if the signal is not enough. */
export async function endProcess(identity: ProcessIdentity | undefined, signal: NodeJS.Signals): Promise<void> {
  if (identity === undefined) return;
  for (const attempt of [signal, 'SIGKILL'] as const) {
    signalIfAlive(identity, attempt);
    if (await until(() => !isAlive(identity), cleanExitWithinMs)) return;
  }
  throw new Error(`Process ${identity.pid} did not exit.`);
}

/** The last lines that are not stack frames or MongoDB's notes on its own shutdown. */
function endOfLog(folder: string): string {
  const lines = readFileSync(logOf(folder), 'utf8').trimEnd().split('\n');
  const telling = lines.filter((line) => !/^\s+(at |\.\.\. )|"s":"I"/.test(line));
  return telling
    .slice(-6)
    .map((line) => `  ${line.slice(0, 600)}`)
    .join('\n');
}
