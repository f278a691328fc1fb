import { sendDemoData } from '../app/demo-data.js';
import type { Engine } from '../app/engine.js';
import { sourcesOf } from '../app/postgres.js';
import type { Environment } from '../app/settings.js';
import { messageOf } from '../errors.js';
import type { Module } from '../model/module.js';
import { isSqlCommand } from '../postgres/commands/sql-command.js';
import { startServers, type ServerName } from '../local-servers/index.js';
import { serversDirectory } from './servers.js';

export interface DevPostgres {
  /** Undefined when no module needs these servers. It rejects if they do not start. */
  readonly laterEnv: Promise<Environment> | undefined;
  /** Once the servers are up, sends the demo data if asked, and says how it went. */
  follow(engine: Engine, demoData: boolean): void;
  stop(): Promise<void>;
}

export function postgresServersFor(modules: readonly Module[]): ServerName[] {
  const sources = sourcesOf(modules);
  return [
    ...(sources.some(({ setting }) => setting === 'POSTGRES_URL') ? (['postgres'] as const) : []),
    ...(sources.some(({ existing }) => !existing) ? (['connect'] as const) : []),
  ];
}

/** Starts PostgreSQL and Kafka Connect beside the app, which neither waits for them nor ends if they fail. */
export function startDevPostgres(modules: readonly Module[], env: Environment): DevPostgres {
  const needed = postgresServersFor(modules);
  if (needed.length === 0) return { laterEnv: undefined, follow: () => undefined, stop: () => Promise.resolve() };
  const names = modules.flatMap((module) => (sourcesOf([module]).length > 0 ? module.name : [])).join(', ');
  const stopping = new AbortController();
  const say = (message: string): void => void (stopping.signal.aborted || process.stderr.write(`${message}\n`));
  const starting = startServers({ needed, directory: serversDirectory(), env, progress: say, signal: stopping.signal });
  const laterEnv = starting.then(({ settings }) => settings);
  laterEnv.catch(() => undefined);

  async function follow(engine: Engine, demoData: boolean): Promise<void> {
    await laterEnv;
    await engine.postgres.addressed;
    await Promise.all(engine.postgres.captures.map((capture) => capture.migrated()));
    if (demoData) await sendDemoData(engine, isSqlCommand);
    say(`PostgreSQL is ready for ${names}`);
  }

  return {
    laterEnv,
    follow(engine, demoData) {
      follow(engine, demoData).catch((error: unknown) =>
        say(`Running without ${names}, since it needs PostgreSQL and Kafka Connect. ${messageOf(error)}`),
      );
    },
    async stop() {
      stopping.abort(new Error('Interrupted.'));
      await (await starting.catch(() => undefined))?.stop();
    },
  };
}
