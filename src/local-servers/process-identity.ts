import { readFileSync } from 'node:fs';
import { execaSync } from 'execa';

/** The system hands a pid out again, so only the pid and the start time together name one process. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** Undefined when no live process has the pid. */
export function identify(pid: number): ProcessIdentity | undefined {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return started === undefined ? undefined : { pid, started };
}

export function isAlive(identity: ProcessIdentity | undefined): identity is ProcessIdentity {
  return identity !== undefined && identify(identity.pid)?.started === identity.started;
}

export function signalIfAlive(identity: ProcessIdentity, signal: NodeJS.Signals): void {
  try {
    if (isAlive(identity)) process.kill(identity.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // A zombie keeps its files and ports until its last thread has gone.
  if (state === 'Z' && Number(threads) <= 1) return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${ticksSinceBoot}`;
}

function startFromPs(pid: number): string | undefined {
  const options = { reject: false, env: { LC_ALL: 'C', TZ: 'UTC' } };
  const { stdout } = execaSync('ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], options);
  return /^\s*[^Z\s]\S*\s+(.+?)\s*$/.exec(stdout)?.[1];
}
