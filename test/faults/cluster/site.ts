import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Exit } from '../check/history.js';

/** Holds a run's files and processes. However the run ends, the reaper takes both away and only the logs stay. */
export class Site {
  readonly logs = mkdtempSync(join(tmpdir(), 'tidemark-faults-'));
  readonly exits: Exit[] = [];
  private readonly data = join(this.logs, 'data');
  private readonly reaper = spawn(process.execPath, [fileURLToPath(new URL('reaper.js', import.meta.url)), this.data], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });

  folder(name: string): string {
    const folder = join(this.data, name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  adopt(child: ChildProcess): void {
    const { stdin } = this.reaper;
    if (stdin.writableEnded) return void child.kill('SIGKILL');
    stdin.write(`+${child.pid}\n`);
    child.on('exit', () => stdin.writableEnded || stdin.write(`-${child.pid}\n`));
  }

  async clear(): Promise<void> {
    this.reaper.stdin.end();
    if (this.reaper.exitCode === null) await once(this.reaper, 'exit');
  }
}
