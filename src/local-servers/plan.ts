import { serverNames, settingOf, type ServerName, type Settings } from './server.js';

export interface Plan {
  /** The settings that name a server which runs elsewhere. */
  given: Settings;
  /** The servers to start, each after the one it depends on. */
  missing: ServerName[];
}

export function planServers(needed: readonly ServerName[], env: NodeJS.ProcessEnv): Plan {
  const unknown = needed.find((name) => !serverNames.includes(name));
  if (unknown !== undefined) throw new Error(`Expected one of ${serverNames.join(', ')}, got "${String(unknown)}".`);
  const startsConnect = needed.includes('connect') && !env[settingOf.connect];
  const plan: Plan = { given: {}, missing: [] };
  for (const name of serverNames) {
    if (!needed.includes(name) && !(name === 'kafka' && startsConnect)) continue;
    const value = env[settingOf[name]];
    if (value) plan.given[settingOf[name]] = value;
    else plan.missing.push(name);
  }
  return plan;
}

/** Connect goes first, since it saves its offsets in Kafka and reads from PostgreSQL. One failure spares no server. */
export async function inStoppingOrder(
  names: readonly ServerName[],
  stop: (name: ServerName) => Promise<void>,
): Promise<void> {
  const first = await Promise.allSettled(names.filter((name) => name === 'connect').map(stop));
  const rest = await Promise.allSettled(names.filter((name) => name !== 'connect').map(stop));
  const failed = [...first, ...rest].find((result) => result.status === 'rejected');
  if (failed) throw failed.reason;
}
