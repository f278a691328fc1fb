import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { ROOT } from './paths.js';

const OUTPUT_KEPT = 4000;
const STOP_MS = 10_000;

/** A Node process that never outlives the benchmark, even while it is frozen. */
export class Child {
  private readonly process: ChildProcess;
  private readonly ended: Promise<unknown>;
  private output = '';

  constructor(args: readonly string[], env: NodeJS.ProcessEnv, cwd = ROOT) {
    this.process = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [this.process.stdout!, this.process.stderr!]) {
      stream.on('data', (chunk: Buffer) => (this.output = (this.output + chunk.toString()).slice(-OUTPUT_KEPT)));
    }
    const kill = (): boolean => this.process.kill('SIGKILL');
    process.on('exit', kill);
    this.ended = once(this.process, 'exit').finally(() => process.off('exit', kill));
  }

  get pid(): number {
    return this.process.pid!;
  }

  /** Throws, with the process's last output, if it has ended. */
  checkRunning(): void {
    const cause = this.process.exitCode ?? this.process.signalCode;
    if (cause !== null) throw new Error(`${this.process.spawnargs.join(' ')} ended with ${cause}:\n${this.output}`);
  }

  freeze(): void {
    this.process.kill('SIGSTOP');
  }

  thaw(): void {
    this.process.kill('SIGCONT');
  }

  async stop(): Promise<void> {
    this.thaw();
    this.process.kill('SIGTERM');
    const timer = setTimeout(() => this.process.kill('SIGKILL'), STOP_MS);
    await this.ended;
    clearTimeout(timer);
  }
}
