import { copyFile, mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { eventually } from 'tidemark/testing';
import { signJwt } from '../../src/gateway/authenticate.js';
import { TestClient } from '../../src/testing/test-client.js';

export const repository = fileURLToPath(new URL('../..', import.meta.url));

/** A user's app in a temporary folder, made of modules from this folder. It has no packages yet. */
export async function makeProject(modules: readonly string[]): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'tidemark-project-'));
  const files = {
    'package.json': JSON.stringify({ name: 'app', private: true, type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions: { experimentalDecorators: true } }),
    'tidemark.config.ts': [
      "import { defineConfig } from 'tidemark';",
      ...modules.map((name) => `import { ${name}Module } from './${name}.js';`),
      `export default defineConfig({ modules: [${modules.map((name) => `${name}Module`).join(', ')}] });`,
    ].join('\n'),
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  for (const name of modules) await copyFile(new URL(`${name}.ts`, import.meta.url), join(folder, `${name}.ts`));
  return folder;
}

/** Gives a project this checkout's build in place of an installation. */
export async function linkPackages(folder: string): Promise<void> {
  await mkdir(join(folder, 'node_modules'));
  await symlink(repository, join(folder, 'node_modules/tidemark'));
  for (const name of ['graphql', 'type-graphql', 'zod']) {
    await symlink(join(repository, 'node_modules', name), join(folder, 'node_modules', name));
  }
}

const SETTINGS = /^(MONGODB|KAFKA|JWT|JWKS)_|^(TIDEMARK_NAMESPACE|PORT|HOST|LOG_LEVEL|NODE_OPTIONS)$/;

/** Runs the project's `tidemark` with none of the app settings of this process. */
export function tidemark(folder: string, args: readonly string[], env: Record<string, string | undefined> = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !SETTINGS.test(name));
  return execa(process.execPath, ['node_modules/tidemark/bin/tidemark.js', ...args], {
    cwd: folder,
    env: { ...Object.fromEntries(inherited), HOST: '127.0.0.1', PORT: '0', ...env },
    extendEnv: false,
    reject: false,
  });
}

/** Waits until `dev` or `start` prints its address. */
export async function clientOf(child: ReturnType<typeof tidemark>, secret = ''): Promise<TestClient> {
  let output = '';
  child.stdout.on('data', (data) => (output += data));
  const address = (): string | undefined => /http:\/\/127\.0\.0\.1:\d+/.exec(output)?.[0];
  await eventually(() => {
    const { exitCode, signalCode } = child.nodeChildProcess;
    if (!address() && exitCode === null && signalCode === null) throw new Error(`Not started: ${output}`);
  }, 240_000);
  if (!address()) throw new Error(`The program has ended: ${(await child).stderr}`);
  const jwt = { secret, jwksUrl: undefined, issuer: undefined, audience: undefined };
  return new TestClient(address()!, (sub, roles = []) => signJwt(jwt, sub, roles, '1h'));
}

/** The settings of a namespace of its own on the test servers. */
export function settingsFor(name: string) {
  const { MONGODB_URI, KAFKA_BROKERS } = process.env;
  const TIDEMARK_NAMESPACE = `${name}${process.pid}${Date.now() % 1e6}`;
  return { MONGODB_URI, KAFKA_BROKERS, TIDEMARK_NAMESPACE, JWT_SECRET: 'a-secret-that-only-these-tests-use' };
}
