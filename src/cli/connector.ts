import { Command } from 'commander';
import { Engine } from '../app/engine.js';
import { SetupError } from '../errors.js';
import type { Capture } from '../postgres/capture/capture.js';
import { loadConfig } from './load-config.js';
import { withLocalServers } from './local-settings.js';
import { modulesOption } from './options.js';

interface Options {
  readonly modules?: string[];
  readonly withPassword?: boolean;
}

/** Does the work for the named source, or for each whose connector Tidemark derives, and prints what it returns. */
function forSources(
  work: (capture: Capture, options: Options) => Promise<string> | string,
): (source: string | undefined, options: Options) => Promise<void> {
  return async (name, options) => {
    const env = { LOG_LEVEL: 'silent', ...(await withLocalServers()) };
    const engine = new Engine({ config: await loadConfig(), env, modules: options.modules });
    try {
      const derived = engine.postgres.captures.filter(({ source }) => !source.existing);
      const chosen = derived.filter(({ source }) => source.name === (name ?? source.name));
      if (derived.length === 0) throw new SetupError('No module has a source whose connector Tidemark derives.');
      if (chosen.length === 0) {
        const known = derived.map(({ source }) => source.name).join(', ');
        throw new SetupError(`Tidemark derives no connector for "${name}"; expected one of ${known}.`);
      }
      for (const capture of chosen) process.stdout.write(`${await work(capture, options)}\n`);
    } finally {
      await engine.close();
    }
  };
}

function print(capture: Capture, { withPassword }: Options): string {
  const config = { ...capture.config(), ...(!withPassword && { 'database.password': '<password>' }) };
  return JSON.stringify({ name: capture.name, config }, null, 2);
}

async function register(capture: Capture): Promise<string> {
  if (!capture.client()) throw new SetupError('Set KAFKA_CONNECT_URL to the address of Kafka Connect.');
  await capture.register({ exactly: true });
  return `The connector ${capture.name} is registered.`;
}

async function remove(capture: Capture): Promise<string> {
  await capture.remove();
  return capture.client()
    ? `The connector ${capture.name}, its slot and its publication are gone.`
    : `The slot and the publication ${capture.name} are gone. With no KAFKA_CONNECT_URL, the connector is yours to delete.`;
}

export function connectorCommand(): Command {
  const connector = new Command('connector');
  const subcommand = (name: string, description: string): Command =>
    connector
      .command(name)
      .description(description)
      .argument('[source]', 'only this source')
      .addOption(modulesOption());
  subcommand('print', 'print the configuration, for a Kafka Connect that you run yourself')
    .option('--with-password', "include the database's password")
    .action(forSources(print));
  subcommand('register', 'register the connector with exactly the declared columns').action(forSources(register));
  subcommand('remove', 'remove the connector, its replication slot and its publication').action(forSources(remove));
  return connector;
}
