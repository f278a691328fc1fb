import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Environment } from '../app/settings.js';
import { serverStatus } from '../local-servers/index.js';
import { settingOf } from '../local-servers/server.js';
import { serversDirectory } from './servers.js';

const SECRET_FILE = '.tidemark/jwt-secret';

/** The key settings for development: the given ones, or else a secret that is made once for this project. */
export function developmentKey({ create }: { create: boolean }): Environment {
  if (process.env.JWT_SECRET || process.env.JWKS_URL) return {};
  if (!existsSync(SECRET_FILE)) {
    if (!create) return {};
    mkdirSync(dirname(SECRET_FILE), { recursive: true });
    writeFileSync(SECRET_FILE, randomBytes(32).toString('base64url'), { mode: 0o600 });
  }
  return { JWT_SECRET: readFileSync(SECRET_FILE, 'utf8') };
}

/** The environment, with the project's running local servers for the settings that it lacks. */
export async function withLocalServers(): Promise<Environment> {
  const running = existsSync(serversDirectory()) ? await serverStatus(serversDirectory()) : [];
  const local = running.map(({ name, address }) => [settingOf[name], process.env[settingOf[name]] || address] as const);
  return { ...process.env, ...Object.fromEntries(local) };
}
