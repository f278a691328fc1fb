import { mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { removeNamespace } from '../../src/testing/test-app.js';
import { copyCheckout, expectWriteReadBack, install, INSTALL_MS, within } from '../support/installed.js';
import { clientOf, repository, settingsFor, tidemark } from '../support/project.js';

/** Loaded into the program, it reports the share of a core that each two seconds took. */
const CPU_REPORT = `let [used, since] = [process.cpuUsage(), Date.now()];
setInterval(() => {
  const { user, system } = process.cpuUsage(used);
  console.error('cpu', (user + system) / 1000 / (Date.now() - since));
  [used, since] = [process.cpuUsage(), Date.now()];
}, 2000).unref();`;
const SLOW_MS = 600_000;

const env = settingsFor('pack');
const folder = await mkdtemp(join(tmpdir(), 'tidemark-package-'));
const [copy, tool, app] = ['copy', 'tool', 'app'].map((name) => join(folder, name));
let tarball: string;

beforeAll(async () => {
  await copyCheckout(copy);
  // It is built already, and npm 10 runs this script even with --ignore-scripts.
  await within(copy)`npm pkg delete scripts.prepare`;
  tarball = join(folder, (await within(copy)`npm pack --silent --pack-destination ${folder}`).stdout);
  await install(tool, tarball);
  await within(tool)`npx --no tidemark init ${app}`;
}, INSTALL_MS);
afterAll(async () => {
  await removeNamespace(env);
  await rm(folder, { recursive: true, force: true });
});

test(
  'publint and arethetypeswrong find no fault in the package',
  async () => {
    const bin = (name: string): string => join(repository, 'node_modules/.bin', name);
    await within(folder)`${bin('publint')} run ${tarball} --strict`;
    await within(folder)`${bin('attw')} ${tarball} --profile esm-only --no-definitely-typed`;
  },
  SLOW_MS,
);

test('the app has a single copy of graphql and of type-graphql', async () => {
  const { packages } = JSON.parse(await readFile(join(app, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages).filter((path) => /node_modules\/(type-)?graphql$/.test(path))).toEqual([
    'node_modules/graphql',
    'node_modules/type-graphql',
  ]);
});

test('init leaves a folder that is not empty alone', async () => {
  const { exitCode, stderr } = await tidemark(tool, ['init', app]);
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining('is not empty') });
});

test(
  "the app's own tests pass",
  async () => {
    expect((await within(app)`npm test`).stderr).toContain('2 passed, 2 total');
  },
  SLOW_MS,
);

test(
  "the app's schema files are up to date",
  async () => {
    expect(await tidemark(app, ['schema', '--check'])).toMatchObject({ exitCode: 0 });
  },
  SLOW_MS,
);

test(
  '`npm run dev` reads a write back, and reloads after an edit, also one that follows a syntax error',
  async () => {
    const dev = within(app, { ...env, PORT: '0' })({ detached: true, reject: false })`npm run dev`;
    let complaints = '';
    dev.stderr.on('data', (data) => (complaints += data));
    const file = join(app, 'modules/tasks/index.ts');
    const original = await readFile(file, 'utf8');
    // Writing in place empties the file first. The watcher may take that for an edit of its own, and reload twice.
    const save = async (text: string): Promise<void> => {
      await writeFile(join(folder, 'saved.ts'), text);
      await rename(join(folder, 'saved.ts'), file);
    };
    const expectReload = async (description: string): Promise<void> => {
      const started = clientOf(dev, env.JWT_SECRET);
      await save(original.replace('{ expose:', `{ description: '${description}', expose:`));
      const client = await started;
      expect((await client.data('{ __type(name: "Task") { description } }')).__type).toEqual({ description });
      await expectWriteReadBack(client, description);
    };
    try {
      await expectWriteReadBack(await clientOf(dev, env.JWT_SECRET), 'At first');
      await expectReload('Edited');
      await save(`${original}\nconst = ;`);
      await eventually(() => expect(complaints).toMatch(/index\.ts[^]*Waiting for a change/), 240_000);
      await expectReload('Mended');
    } finally {
      // To the whole group, as Ctrl-C in a terminal.
      if (dev.nodeChildProcess.exitCode === null) process.kill(-dev.pid!, 'SIGINT');
      await dev;
      await writeFile(file, original);
    }
  },
  SLOW_MS,
);

test(
  'in production it serves its pages and, when idle, uses next to no CPU',
  async () => {
    await writeFile(join(app, 'cpu-report.cjs'), CPU_REPORT);
    const child = tidemark(app, ['start'], { ...env, NODE_OPTIONS: '--require ./cpu-report.cjs' });
    const client = await clientOf(child, env.JWT_SECRET);
    try {
      const { messages } = client.subscribe('subscription { taskUpdated { title } }');
      await expectWriteReadBack(client, 'In production');
      await eventually(() => expect(messages.map(({ data }) => data.taskUpdated.title)).toContain('In production'));
      expect(await (await fetch(`${client.url}/graphql/playground.js`)).text()).toContain('GraphQLPlayground');
      expect(await (await fetch(`${client.url}/console/main.js`)).text()).toContain('Dead letters');

      const shares: number[] = [];
      child.stderr.on('data', (data) => shares.push(Number(/^cpu (.+)/m.exec(String(data))?.[1] ?? 1)));
      await eventually(() => expect(Math.min(...shares)).toBeLessThan(0.1), 90_000);
    } finally {
      await client.closeSockets();
      child.kill('SIGTERM');
      await child;
    }
  },
  SLOW_MS,
);
