import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { execa } from 'execa';
import { SetupError } from '../errors.js';
import { withProgress } from './servers.js';

const PACKAGE = fileURLToPath(new URL('../..', import.meta.url));

/** The app gets the versions that Tidemark itself is tested with. */
const DEPENDENCIES = ['graphql', 'type-graphql', 'zod'];
const DEV_DEPENDENCIES = [
  '@graphql-codegen/cli',
  '@graphql-codegen/typed-document-node',
  '@graphql-codegen/typescript-operations',
  '@graphql-typed-document-node/core',
  '@jest/globals',
  '@swc/core',
  '@swc/jest',
  '@types/node',
  'jest',
  'typescript',
];

interface Manifest {
  readonly version: string;
  readonly files: string[];
  readonly engines: object;
  readonly devDependencies: Record<string, string>;
}

function writeJson(path: string, value: object): void {
  writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
}

/**
 * The name "tidemark" on the public registry is someone else's, and a link to this folder would load a second copy of
 * graphql. So the app keeps a packed copy of this very Tidemark. Returns the file's path within the app.
 */
async function vendor(manifest: Manifest, app: string): Promise<string> {
  const staging = mkdtempSync(join(tmpdir(), 'tidemark-'));
  try {
    const entries = [...manifest.files.filter((entry) => !entry.startsWith('!')), 'README.md', 'LICENSE'];
    for (const entry of entries) cpSync(join(PACKAGE, entry), join(staging, entry), { recursive: true });
    // With no scripts, which would try to build it again.
    writeJson(join(staging, 'package.json'), { ...manifest, scripts: undefined });
    mkdirSync(join(app, 'vendor'));
    await execa('npm', ['pack', '--pack-destination', join(app, 'vendor')], { cwd: staging });
    return `vendor/tidemark-${manifest.version}.tgz`;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

async function init(folder: string, install: boolean, progress: (message: string) => void): Promise<void> {
  const app = resolve(folder);
  if (existsSync(app) && readdirSync(app).some((entry) => entry !== '.git'))
    throw new SetupError(`${folder} is not empty. Name a new folder.`);
  const manifest = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8')) as Manifest;
  const versionsOf = (names: string[]): object =>
    Object.fromEntries(names.map((name) => [name, manifest.devDependencies[name]]));

  progress(`Writing ${folder}`);
  cpSync(join(PACKAGE, 'templates/app'), app, { recursive: true });
  // npm leaves a .gitignore out of a package.
  renameSync(join(app, 'gitignore'), join(app, '.gitignore'));
  writeJson(join(app, 'package.json'), {
    name:
      basename(app)
        .toLowerCase()
        .replace(/[^a-z0-9-]+/g, '-')
        .replace(/^-+|-+$/g, '') || 'app',
    private: true,
    type: 'module',
    engines: manifest.engines,
    scripts: {
      dev: 'tidemark dev',
      start: 'tidemark start',
      test: 'node --experimental-vm-modules --disable-warning=ExperimentalWarning node_modules/jest/bin/jest.js',
      generate: 'tidemark schema && graphql-codegen --config codegen.yml',
      typecheck: 'tsc',
    },
    dependencies: { ...versionsOf(DEPENDENCIES), tidemark: `file:${await vendor(manifest, app)}` },
    devDependencies: versionsOf(DEV_DEPENDENCIES),
  });
  if (!install) return;
  progress('Installing its dependencies');
  await execa('npm', ['install', '--include=dev', '--loglevel=error'], { cwd: app });
}

export function initCommand(): Command {
  return new Command('init')
    .argument('<folder>')
    .option('--no-install', 'do not run npm install in it')
    .action(async (folder: string, { install }: { install: boolean }) => {
      await withProgress((progress) => init(folder, install, progress));
      process.stdout.write(
        `Your app is in ${folder}. There, run ${install ? '' : '`npm install`, then '}\`npm run dev\` or \`npm test\`.\n`,
      );
    });
}
