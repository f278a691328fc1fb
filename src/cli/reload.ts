import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { context } from 'esbuild';
import { serverStatus, startServers } from '../local-servers/index.js';
import { CONFIG_FILE } from './load-config.js';
import { serversDirectory } from './servers.js';

const SUPERVISED = 'TIDEMARK_SUPERVISED';

/** The app's side of reloading. */
export interface Supervised {
  /** Aborts when the app is to stop and leave the servers running for the next. */
  readonly reloading: AbortSignal;
  sayReady(): void;
}

export function supervised(): Supervised | undefined {
  if (!process.env[SUPERVISED] || !process.send) return undefined;
  const reloading = new AbortController();
  process.on('message', () => reloading.abort(new Error('Reloading.')));
  // The supervisor was killed outright. Die with it, to free the port for the next start.
  const die = (): void => void process.kill(process.pid, 'SIGKILL');
  process.on('disconnect', die);
  // It may have gone while this process was still loading.
  if (!process.connected) die();
  return { reloading: reloading.signal, sayReady: () => void process.send!('ready') };
}

/**
 * Calls back when the config, or any file of the project that it imports, has changed. Returns the function that stops.
 */
async function watchCode(onChange: () => void): Promise<() => Promise<void>> {
  let builds = 0;
  const watcher = await context({
    entryPoints: [CONFIG_FILE],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    logLevel: 'silent',
    plugins: [{ name: 'reload', setup: (build): void => build.onEnd(() => void (builds++ > 0 && onChange())) }],
  });
  await watcher.watch();
  return () => watcher.dispose();
}

/** Stops the servers that an app left running for a next one which then failed to start. */
async function stopOrphans(): Promise<void> {
  const directory = serversDirectory();
  const needed = (await serverStatus(directory)).flatMap(({ name, running }) => (running ? name : []));
  if (needed.length > 0) await (await startServers({ needed, directory, env: process.env })).stop();
}

/**
 * Runs this same command in a child process, and again whenever the code changes, since Node cannot unload a module. A
 * failure at the first start ends it. After that, a mistake in the code only waits for the next change.
 */
export async function superviseDev(interrupted: AbortSignal): Promise<void> {
  let child: ChildProcess | undefined;
  let [hasRun, isReady, isStale] = [false, false, false];
  let changed = new AbortController();
  const reloadIfDue = (): void => void (isStale && isReady && child?.connected && child.send('reload'));
  const stopWatching = await watchCode(() => {
    isStale = true;
    changed.abort();
    reloadIfDue();
  });
  interrupted.addEventListener('abort', () => child?.kill('SIGTERM'));

  try {
    while (!interrupted.aborted) {
      [isReady, isStale, changed] = [false, false, new AbortController()];
      child = fork(process.argv[1]!, process.argv.slice(2), { env: { ...process.env, [SUPERVISED]: '1' } });
      child
        .on('error', () => undefined)
        .on('message', () => {
          hasRun = isReady = true;
          reloadIfDue();
        });
      const code = await new Promise<number | null>((resolve) => child!.on('exit', resolve));
      if (interrupted.aborted || !hasRun || (code === 0 && !isStale)) return void (process.exitCode = code ?? 1);
      if (!isStale) {
        process.stderr.write('Waiting for a change…\n');
        await once(AbortSignal.any([changed.signal, interrupted]), 'abort');
      }
      if (!interrupted.aborted) process.stderr.write('Reloading…\n');
    }
  } finally {
    // Ctrl-C has reached esbuild's own process too, which then never answers.
    void stopWatching().catch(() => undefined);
    await stopOrphans();
  }
}
