import { execa, type Options } from 'execa';
import type { Task } from '../server.js';

type RunOptions = Pick<Options, 'cwd' | 'env' | 'uid' | 'gid'>;

/** Runs a set-up program to its end. A failure says which, and how its output ended. */
export async function run(file: string, args: string[], task: Task, options: RunOptions = {}): Promise<void> {
  task.signal.throwIfAborted();
  const result = await execa(file, args, {
    ...options,
    stdin: 'ignore',
    all: true,
    reject: false,
    cancelSignal: task.signal,
  });
  task.signal.throwIfAborted();
  if (result.failed) throw new Error([result.shortMessage, ...(result.all ?? '').split('\n').slice(-15)].join('\n'));
}
