import { composeStatus, composeStop, wasComposed } from './compose.js';
import { LocalServer, type ServerStatus } from './local-server.js';
import { inStoppingOrder } from './plan.js';
import { serverNames, type ServerName } from './server.js';

/** Stops every server of the directory, whoever holds it. The data stays. */
export async function stopServers(directory: string): Promise<void> {
  await inStoppingOrder(serverNames, (name) => new LocalServer(directory, name).stop());
  if (wasComposed(directory)) await composeStop(serverNames);
}

export async function serverStatus(directory: string): Promise<ServerStatus[]> {
  const local = serverNames.map((name) => new LocalServer(directory, name).status());
  return wasComposed(directory) && !local.some(({ running }) => running) ? composeStatus() : local;
}

/** Simulates an outage of a local server: a clean stop, or a crash with `SIGKILL`. Its holders stay on record. */
export function interruptServer(directory: string, name: ServerName, signal?: 'SIGKILL'): Promise<void> {
  return new LocalServer(directory, name).interrupt(signal);
}

/** Ends an outage: the server returns with its data, on its port if that is still free. Returns its address. */
export function resumeServer(directory: string, name: ServerName): Promise<string> {
  return new LocalServer(directory, name).resume({ progress: () => {}, signal: new AbortController().signal });
}
