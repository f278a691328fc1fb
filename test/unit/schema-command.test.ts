import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { tidemark } from '../support/ledger.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FIRST = 'schema/events/account/Deposited.v1.json';

let cwd;
const schema = (args, variant = {}) => tidemark({ env: {} }, ['schema', ...args], { cwd, variant });
const edit = (path, change) => writeFileSync(join(cwd, path), change(readFileSync(join(cwd, path), 'utf8')));

beforeAll(async () => {
  // Within the package, so that the app's import of "tidemark" resolves.
  mkdirSync(join(ROOT, '.tidemark'), { recursive: true });
  cwd = mkdtempSync(join(ROOT, '.tidemark/schema-'));
  cpSync(join(ROOT, 'test/fixtures/ledger'), cwd, { recursive: true });
  writeFileSync(join(cwd, 'tsconfig.json'), '{ "compilerOptions": { "experimentalDecorators": true } }');
  expect(await schema([])).toMatchObject({ exitCode: 0, stdout: 'Wrote 4 files in schema/.' });
  cpSync(join(cwd, 'schema'), join(cwd, 'first'), { recursive: true });
});
beforeEach(() => {
  rmSync(join(cwd, 'schema'), { recursive: true });
  cpSync(join(cwd, 'first'), join(cwd, 'schema'), { recursive: true });
});
afterAll(() => rmSync(cwd, { recursive: true, force: true }));

test('the check passes on files that an editor has laid out another way', async () => {
  edit(FIRST, (text) => `\uFEFF${JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(text)).reverse()))}`);
  edit('schema/schema.graphql', (text) => `\uFEFF${text.replaceAll('\n', ' \r\n')}`);
  expect((await schema(['--check'])).exitCode).toBe(0);
});

test('a change that stored events would not fit fails the check, and is not written without --force', async () => {
  for (const args of [['--check'], []]) {
    const { exitCode, stderr } = await schema(args, { careless: true });
    expect({ exitCode, stderr }).toEqual({
      exitCode: 1,
      stderr: expect.stringContaining(`${FIRST}: currency is now required`),
    });
  }
  expect((await schema(['--force'], { careless: true })).exitCode).toBe(0);
  expect(readFileSync(join(cwd, FIRST), 'utf8')).toContain('currency');
});

test('the same change with an upcaster is written as a new version, which then cannot be dropped', async () => {
  expect(await schema(['--check'], { newer: true })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/out of date[^]*Deposited\.v2/),
  });
  expect(await schema([], { newer: true })).toMatchObject({ exitCode: 0, stdout: 'Wrote 5 files in schema/.' });
  expect(await schema(['--check'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('no longer declares this version'),
  });
});

test('a projection that has changed with no new version is refused, naming the change', async () => {
  const path = 'schema/projections/owners.json';
  edit(path, (text) => JSON.stringify({ ...JSON.parse(text), lists: { richest: 'sorted by total desc' } }));
  for (const args of [['--check'], []]) {
    expect(await schema(args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('owners has changed, but its version is still 1: the list richest is gone.'),
    });
  }
  expect((await schema([], { version: 2 })).exitCode).toBe(0);
  expect(JSON.parse(readFileSync(join(cwd, path), 'utf8'))).toEqual({ version: 2, row: null, lists: {} });
});

test('an app that has not recorded its projections is out of date', async () => {
  rmSync(join(cwd, 'schema/projections'), { recursive: true });
  expect(await schema(['--check'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/out of date[^]*projections\/balances\.json/),
  });
});

test('a file that is no schema is named', async () => {
  edit(FIRST, () => 'null');
  expect((await schema(['--check'])).stderr).toBe(
    `${FIRST} is not a JSON Schema in UTF-8: expected an object. Restore it from version control.`,
  );
});

test('the hash that snapshots are tied to changes with an evolve function, and not by itself', async () => {
  const script = `import { hashCode } from '../../dist/cli/load-config.js'; console.log(await hashCode());`;
  const hash = async () => (await execa(process.execPath, ['--input-type=module', '-e', script], { cwd })).stdout;
  const before = await hash();
  expect(await hash()).toBe(before);
  edit('ledger.ts', (text) => text.replace('currency = state.currency', "currency = 'USD'"));
  expect(await hash()).not.toBe(before);
});
