import { resolve } from 'node:path';
import { Command } from 'commander';
import ora from 'ora';
import { serverStatus, startServers, stopServers, type ServerName, type ServerStatus } from '../local-servers/index.js';
import { jsonOption, modulesOption } from './options.js';
import { report } from './output.js';

/** Where the project in the current folder keeps its servers' data. */
export function serversDirectory(): string {
  return resolve('.tidemark/servers');
}

export function serversCommand(neededFor: (modules: string[] | undefined) => Promise<ServerName[]>): Command {
  const servers = new Command('servers');
  servers
    .command('up')
    .description('start the servers that no setting replaces, leave them running, and print their settings')
    .addOption(modulesOption())
    .action(async ({ modules }: { modules?: string[] }) => up(await neededFor(modules)));
  servers
    .command('down')
    .description('stop the servers and keep their data')
    .action(() => stopServers(serversDirectory()));
  servers
    .command('status')
    .description('show which servers run, and where')
    .addOption(jsonOption())
    .action(async ({ json }: { json?: boolean }) => {
      report(await serverStatus(serversDirectory()), json, (statuses) => statuses.map(statusLine).join('\n'));
    });
  return servers;
}

/** Shows the work's progress on standard error: a spinner on a terminal, and plain lines elsewhere. */
export async function withProgress<T>(work: (progress: (message: string) => void) => Promise<T>): Promise<T> {
  // A terminal with no width, as some containers have, would keep the spinner clearing lines for ever.
  if (!process.stderr.isTTY || !process.stderr.columns) return work((message) => process.stderr.write(`${message}\n`));
  // Left to itself the spinner reads standard input, and Ctrl-C then no longer reaches the process group.
  const spinner = ora({ discardStdin: false });
  try {
    return await work((message) => {
      if (spinner.isSpinning) spinner.stopAndPersist({ symbol: '·' });
      spinner.start(message);
    });
  } finally {
    if (spinner.isSpinning) spinner.stopAndPersist({ symbol: '·' });
  }
}

async function up(needed: ServerName[]): Promise<void> {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort(new Error('interrupted'));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    const options = { needed, directory: serversDirectory(), env: process.env, signal: interrupted.signal, keep: true };
    const { settings } = await withProgress((progress) => startServers({ ...options, progress }));
    for (const key of Object.keys(settings).sort()) process.stdout.write(`${key}=${settings[key]}\n`);
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

function statusLine({ name, running, address = '', pid }: ServerStatus): string {
  return `${name.padEnd(9)} ${running ? 'running' : 'stopped'}  ${address}${pid ? `  (pid ${pid})` : ''}`.trimEnd();
}
