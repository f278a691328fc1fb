import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { join } from 'node:path';
import type { Exit } from '../check/history.js';
import type { Site } from './site.js';

export interface Program {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd?: string;
  readonly env?: Record<string, string>;
  /** Sixteen processes share few cores, and all wait for MongoDB, which gives up its turn whenever it spins. */
  readonly niceness?: number;
}

/** A process that can be killed, frozen and started again. */
export class Child {
  isFrozen = false;
  private process: ChildProcess | undefined;
  private sent: Exit['sent'] = null;

  constructor(
    private readonly site: Site,
    readonly name: string,
    readonly port: number,
    private readonly program: Program,
  ) {}

  start(): void {
    const { file, args, cwd, env, niceness = 10 } = this.program;
    const log = openSync(join(this.site.logs, `${this.name}.log`), 'a');
    const child = spawn(file, args, { cwd, env, stdio: ['ignore', log, log] });
    closeSync(log);
    setPriority(child.pid!, Math.max(niceness, getPriority()));
    [this.process, this.sent, this.isFrozen] = [child, null, false];
    this.site.adopt(child);
    child.on('exit', (code) => {
      this.process = undefined;
      this.site.exits.push({ name: this.name, sent: this.sent, code });
    });
  }

  async end(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    if (!this.process) return;
    this.sent = signal;
    this.process.kill(signal);
    await once(this.process, 'exit');
  }

  freeze(): void {
    this.isFrozen = true;
    this.process?.kill('SIGSTOP');
  }

  wake(): void {
    this.isFrozen = false;
    this.process?.kill('SIGCONT');
  }
}

export async function whileFrozen<Result>(children: readonly Child[], work: () => Promise<Result>): Promise<Result> {
  for (const child of children) child.freeze();
  try {
    return await work();
  } finally {
    for (const child of children) child.wake();
  }
}

export async function whileDead<Result>(children: readonly Child[], work: () => Promise<Result>): Promise<Result> {
  await Promise.all(children.map((child) => child.end('SIGKILL')));
  try {
    return await work();
  } finally {
    for (const child of children) child.start();
  }
}
