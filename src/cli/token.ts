import { Command } from 'commander';
import { readJwtSettings } from '../app/settings.js';
import { signJwt } from '../gateway/authenticate.js';
import { SetupError } from '../errors.js';
import { developmentKey } from './local-settings.js';
import { commaSeparated } from './options.js';

export function tokenCommand(): Command {
  return new Command('token')
    .requiredOption('--sub <id>', 'who the caller is')
    .option('--roles <a,b>', "the caller's roles", commaSeparated, [])
    .option('--expires-in <span>', 'such as 30m or 7d', '24h')
    .action(async ({ sub, roles, expiresIn }: { sub: string; roles: string[]; expiresIn: string }) => {
      const { secret, ...settings } = readJwtSettings({ ...process.env, ...developmentKey({ create: false }) });
      if (!secret) throw new SetupError('There is no secret to sign with. Set JWT_SECRET, or run `tidemark dev` once.');
      if (!/^\d+[smhdwy]$/.test(expiresIn))
        throw new SetupError(`Expected --expires-in to be like 30m or 7d; got ${expiresIn}.`);
      process.stdout.write(`${await signJwt({ ...settings, secret }, sub, roles, expiresIn)}\n`);
    });
}
