import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { register } from 'tsx/esm/api';
import type { Config } from '../model/config.js';
import { SetupError } from '../errors.js';

export const CONFIG_FILE = 'tidemark.config.ts';

export async function loadConfig(): Promise<Config> {
  if (!existsSync(CONFIG_FILE)) throw new SetupError(`There is no ${CONFIG_FILE} here. Run this in your app's folder.`);
  // Not tsx's tsImport, which would load a second copy of the engine.
  register();
  const loaded = (await import(pathToFileURL(resolve(CONFIG_FILE)).href)) as { default?: Partial<Config> };
  if (!Array.isArray(loaded.default?.modules)) {
    throw new SetupError(
      `Expected ${CONFIG_FILE} to end with: export default defineConfig({ modules: […] }). The package.json beside it needs "type": "module".`,
    );
  }
  return loaded.default as Config;
}

/** A hash of the config and everything that it imports. For code that cannot be bundled it is random, which is safe. */
export async function hashCode(): Promise<string> {
  const bundle = await build({
    entryPoints: [CONFIG_FILE],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'esm',
    logLevel: 'silent',
    external: ['tidemark', 'tidemark/*', 'graphql', 'type-graphql', 'zod'],
  }).catch(() => undefined);
  return bundle ? hash('sha256', bundle.outputFiles[0]!.contents) : randomUUID();
}
