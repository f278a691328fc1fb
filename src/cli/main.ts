import 'reflect-metadata';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { messageOf, SetupError, TidemarkError } from '../errors.js';
import { COMMANDS } from './commands.js';

const { description, version } = createRequire(import.meta.url)('../../package.json') as {
  description: string;
  version: string;
};

/** A built-in error type, such as TypeError, most likely comes from the app's own code, so its stack is shown. */
async function describe(error: unknown): Promise<string> {
  if (error instanceof SetupError || error instanceof TidemarkError) return messageOf(error);
  if ((await import('../mongo/failures.js')).isMongoFailure(error)) return `MongoDB: ${messageOf(error)}`;
  if ((await import('../kafka/client.js')).isKafkaFailure(error)) return `Kafka: ${messageOf(error)}`;
  return (error as Error).name === 'Error' ? messageOf(error) : ((error as Error).stack ?? String(error));
}

const program = new Command('tidemark').description(description).version(version);
const [named] = process.argv.slice(2).filter((word) => word !== 'help' && !word.startsWith('-'));
for (const command of COMMANDS) {
  const loaded = command.name === named ? await command.load() : new Command(command.name);
  program.addCommand(loaded.description(command.description));
}

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`${await describe(error)}\n`);
  process.exitCode = 1;
}
// The app's own code may have left timers or sockets open.
process.stdout.write('', () => process.exit());
