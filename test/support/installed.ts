import { cp, mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect } from '@jest/globals';
import { execa } from 'execa';
import { eventually } from 'tidemark/testing';
import type { TestClient } from '../../src/testing/test-client.js';
import { repository } from './project.js';

export const INSTALL_MS = 1_200_000;

/** What `npm run` adds describes this checkout, and would mislead npm in another folder. */
const OURS =
  /^(npm_(package_|lifecycle_|config_local_prefix)|INIT_CWD$|NODE_OPTIONS$|JEST_|JWT_|JWKS_|TIDEMARK_NAMESPACE$)/;

/** Runs programs in a folder as its user would, with npm's cache preferred to the registry. */
export function within(cwd: string, env: object = {}) {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name)));
  const npm = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  return execa({ cwd, env: { ...inherited, ...npm, ...env }, extendEnv: false });
}

/** The checkout's files. Packing a copy leaves alone the `dist/` that other tests are running. */
export async function copyCheckout(to: string): Promise<void> {
  const left = ['node_modules', '.git', '.tidemark'];
  await cp(repository, to, { recursive: true, filter: (path) => !left.includes(basename(path)) });
}

/** Installs Tidemark from a file or a URL into a new, empty project. */
export async function install(folder: string, spec: string): Promise<void> {
  await mkdir(folder);
  await writeFile(join(folder, 'package.json'), '{ "private": true }');
  await within(folder)`npm install ${spec}`;
}

/** Adds a task to an app that `init` wrote, and finds it in the list. */
export async function expectWriteReadBack(client: TestClient, title: string): Promise<void> {
  const add = 'mutation ($title: String!) { addTask(input: { title: $title }) { receipt { token } } }';
  const after = (await client.data(add, { title })).addTask.receipt.token;
  const { tasks } = await eventually(() => client.data('{ tasks { nodes { title } } }', {}, { after }), 90_000);
  expect(tasks.nodes[0]).toEqual({ title });
}
