import { randomUUID } from 'node:crypto';
import { composeUp, usesCompose } from './compose.js';
import { LocalServer } from './local-server.js';
import { inStoppingOrder, planServers } from './plan.js';
import { identify } from './process-identity.js';
import { settingOf, type ServerName, type StartedServers } from './server.js';

export interface StartOptions {
  needed: readonly ServerName[];
  /** Holds the data and logs. Keep it out of version control. */
  directory: string;
  /** A server whose setting is here is not started. */
  env: NodeJS.ProcessEnv;
  progress?: (message: string) => void;
  /** Aborting stops what was started so far, and then rejects. */
  signal?: AbortSignal;
  /** Holds the servers beyond this process's life, until `stopServers`. */
  keep?: boolean;
}

/** Starts the needed servers, or joins those already running in the directory. */
export async function startServers(options: StartOptions): Promise<StartedServers> {
  const { directory, progress = (): void => {} } = options;
  const { given, missing } = planServers(options.needed, options.env);
  const failure = new AbortController();
  const task = { progress, signal: AbortSignal.any([failure.signal, ...(options.signal ? [options.signal] : [])]) };
  if (missing.length > 0 && usesCompose()) {
    const started = await composeUp(missing, directory, task);
    return { ...started, settings: { ...given, ...started.settings } };
  }

  const holder = { id: randomUUID(), process: options.keep ? undefined : identify(process.pid) };
  const settings = { ...given };
  const stop = (): Promise<void> =>
    inStoppingOrder(missing, (name) => new LocalServer(directory, name).release(holder));
  const starts = new Map<ServerName, Promise<void>>();
  const start = async (name: ServerName): Promise<void> => {
    if (name === 'connect') await starts.get('kafka');
    const upstream = name === 'connect' ? settings[settingOf.kafka] : undefined;
    settings[settingOf[name]] = await new LocalServer(directory, name).hold(holder, upstream, task);
  };
  for (const name of missing) {
    const started = start(name).catch((error: unknown) => failure.abort(error));
    starts.set(name, started);
  }
  await Promise.all(starts.values());
  if (failure.signal.aborted) {
    await stop();
    throw failure.signal.reason;
  }
  return { settings, stop };
}
