import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { serverStatus, stopServers } from '../../src/local-servers/index.js';
import { ADD, COUNTER } from '../support/counters.js';
import { codesOf, range } from '../support/inspect.js';
import { clientOf, linkPackages, makeProject, tidemark } from '../support/project.js';

let folder: string;
let child: ReturnType<typeof tidemark>;
const servers = (): string => join(folder, '.tidemark/servers');
const running = async (): Promise<string[]> =>
  (await serverStatus(servers())).filter((server) => server.running).map(({ name }) => name);

beforeAll(async () => {
  folder = await makeProject(['counters', 'cards']);
  await linkPackages(folder);
});
afterAll(async () => {
  child?.kill('SIGKILL');
  await stopServers(servers());
  await rm(folder, { recursive: true, force: true });
});

/** Starts `tidemark dev`, adds the next number, and reads all of them back. */
async function startAndAdd(amount: number) {
  child = tidemark(folder, ['dev']);
  const client = await clientOf(child);
  const after = (await client.data(ADD, { id: 'kept', amounts: [amount] }, { as: null })).add.receipt.token;
  const { counter } = await eventually(() => client.data(COUNTER, { id: 'kept' }, { as: null, after }), 90_000);
  expect(counter.amounts).toEqual(range(amount));
  expect(await running()).toEqual(['mongodb', 'kafka']);
  return client;
}

async function interrupt(): Promise<void> {
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(0);
  expect(await running()).toEqual([]);
}

test('`tidemark dev` starts its servers, stops them on Ctrl-C, keeps its data, and restarts after kill -9', async () => {
  const client = await startAndAdd(1);
  const { stdout: token } = await tidemark(folder, ['token', '--sub', 'ann']);
  const ann = { as: null, headers: { authorization: `Bearer ${token}` } };
  expect(await client.data('{ greeting(name: "ann") }', {}, ann)).toEqual({ greeting: 'Hello, ann' });
  expect(codesOf(await client.request('{ greeting(name: "bob") }', {}, ann))).toEqual(['FORBIDDEN']);
  await interrupt();

  await startAndAdd(2);
  child.kill('SIGKILL');
  await child;

  await startAndAdd(3);
  await interrupt();
}, 600_000);
