import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { sendDemoData } from '../app/demo-data.js';
import { createLogger } from '../app/logger.js';
import { parseRoles } from '../app/role-names.js';
import { readSettings } from '../app/settings.js';
import { caughtUp, startApp } from '../app/start-app.js';
import { selectModules } from '../model/config.js';
import { isSqlCommand } from '../postgres/commands/sql-command.js';
import { isTableProjection } from '../postgres/documents/table-projection.js';
import { startStandIns } from '../local-servers/stand-in.js';
import { startServers, type ServerName } from '../local-servers/index.js';
import { postgresServersFor, startDevPostgres } from './dev-postgres.js';
import { CONFIG_FILE, hashCode, loadConfig } from './load-config.js';
import { redriveProjections } from '../admin/dead-letters.js';
import { developmentKey } from './local-settings.js';
import { modulesOption, rolesOption } from './options.js';
import { supervised, superviseDev } from './reload.js';
import { serversDirectory, withProgress } from './servers.js';

const ALWAYS_NEEDED: readonly ServerName[] = ['mongodb', 'kafka'];
const FIRST_CATCH_UP_MS = 20_000;
/** If draining takes longer, as when a server is away, the process ends anyway. Nothing acknowledged depends on it. */
const SHUTDOWN_MS = 25_000;

interface RunOptions {
  readonly roles?: string[];
  readonly modules?: string[];
}

/**
 * Aborts on Ctrl-C or SIGTERM. Later signals are ignored, since npm passes on one that the process also gets itself.
 */
function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => interrupted.abort(new Error('Interrupted.')));
  return interrupted.signal;
}

async function runUntil(signal: AbortSignal, stop: () => Promise<void>): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
  await Promise.race([stop(), once(AbortSignal.timeout(SHUTDOWN_MS), 'abort')]);
}

export async function serversFor(modules: string[] | undefined): Promise<ServerName[]> {
  const chosen = modules || existsSync(CONFIG_FILE) ? selectModules(await loadConfig(), modules) : [];
  return [...ALWAYS_NEEDED, ...postgresServersFor(chosen)];
}

async function dev({
  roles,
  modules,
  demoData,
  watch,
}: RunOptions & { demoData: boolean; watch: boolean }): Promise<void> {
  const interrupted = interruption();
  const supervisor = supervised();
  if (watch && !supervisor) return superviseDev(interrupted);
  const signal = supervisor ? AbortSignal.any([interrupted, supervisor.reloading]) : interrupted;
  const chosen = parseRoles(roles);
  const [config, codeHash] = await Promise.all([loadConfig(), hashCode()]);
  const selected = selectModules(config, modules);
  const servers = await withProgress((progress) =>
    startServers({ needed: ALWAYS_NEEDED, directory: serversDirectory(), env: process.env, progress, signal }),
  );
  const standIns = await startStandIns(chosen.has('reactor') ? selected : [], process.env);
  const postgres = startDevPostgres(selected, { ...process.env, ...servers.settings });
  try {
    const env = {
      LOG_LEVEL: 'warn',
      ...process.env,
      ...servers.settings,
      ...standIns.settings,
      ...developmentKey({ create: true }),
    };
    const app = await startApp({
      config,
      env,
      laterEnv: postgres.laterEnv,
      roles,
      modules,
      codeHash,
      development: true,
    });
    // The edit that caused this start may have mended a fold.
    await redriveProjections(app.engine.board.database);
    postgres.follow(app.engine, demoData);
    if (demoData) await sendDemoData(app.engine, (command) => !isSqlCommand(command));
    const awaited = app.rows.models.filter((model) => !isTableProjection(model));
    if (chosen.has('relay') && chosen.has('projector')) await caughtUp(app, FIRST_CATCH_UP_MS, signal, awaited);
    process.stdout.write(`Tidemark is running at ${app.url}${chosen.has('gateway') ? '/graphql' : ''}\n`);
    for (const [name, { url }] of standIns.all) process.stderr.write(`  stand-in for ${name}: ${url}/ledger\n`);
    supervisor?.sayReady();
    await runUntil(signal, () => app.stop());
  } finally {
    await standIns.close();
    // On a reload the servers are left running, and the next process adopts them.
    if (interrupted.aborted || !supervisor?.reloading.aborted) {
      await postgres.stop();
      await servers.stop();
    }
  }
}

async function start({ roles, modules }: RunOptions): Promise<void> {
  const signal = interruption();
  const logger = createLogger(readSettings(process.env).logLevel, process.stdout);
  const [config, codeHash] = await Promise.all([loadConfig(), hashCode()]);
  const app = await startApp({ config, env: process.env, roles, modules, codeHash, logger });
  logger.info(
    { url: app.url, roles: [...parseRoles(roles)], modules: app.engine.modules.map(({ name }) => name) },
    'Started',
  );
  await runUntil(signal, () => app.stop());
}

export function devCommand(): Command {
  return new Command('dev')
    .addOption(rolesOption())
    .addOption(modulesOption())
    .option('--no-demo-data', "do not send the modules' demo data")
    .option('--no-watch', 'do not reload when the code changes')
    .action(dev);
}

export function startCommand(): Command {
  return new Command('start').addOption(rolesOption()).addOption(modulesOption()).action(start);
}
