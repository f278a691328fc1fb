import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from '@jest/globals';
import { removeNamespace } from '../../src/testing/test-app.js';
import { copyCheckout, expectWriteReadBack, install, INSTALL_MS, within } from '../support/installed.js';
import { clientOf, settingsFor, tidemark } from '../support/project.js';

const env = settingsFor('git');
const folder = await mkdtemp(join(tmpdir(), 'tidemark-git-'));
let child: ReturnType<typeof tidemark> | undefined;

afterAll(async () => {
  child?.kill('SIGTERM');
  await child;
  await removeNamespace(env);
  await rm(folder, { recursive: true, force: true });
});

test(
  'installed from a git URL, it builds itself and writes an app that reads a write back',
  async () => {
    const [origin, tool, app] = ['origin', 'tool', 'app'].map((name) => join(folder, name));
    await copyCheckout(origin);
    await within(origin)`git init`;
    await within(origin)`git add .`;
    await within(origin)`git -c user.name=test -c user.email=test@localhost commit --no-gpg-sign -m Snapshot`;
    expect((await within(origin)`git ls-files dist`).stdout).toBe('');

    await install(tool, `git+${pathToFileURL(origin).href}`);
    await within(tool)`npx --no tidemark init ${app} --no-install`;
    await within(app)`npm install --omit=dev`;
    child = tidemark(app, ['start'], env);
    const client = await clientOf(child, env.JWT_SECRET);
    await expectWriteReadBack(client, 'From git');
    expect((await fetch(`${client.url}/console/main.js`)).status).toBe(200);
  },
  INSTALL_MS,
);
