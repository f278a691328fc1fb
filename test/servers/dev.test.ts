import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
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

/** If the program does not end, this fails with what it has said and which of its processes are left. */
async function ended(program: typeof child) {
  let [said, hasEnded] = ['', false];
  program.stderr.on('data', (data) => (said += data));
  void program.then(() => (hasEnded = true));
  await eventually(() => expect(hasEnded).toBe(true), 150_000).catch(async () => {
    const { stdout } = await execa`ps -A -o pid,ppid,stat,etime,args`;
    const left = stdout.split('\n').filter((line) => /tidemark\.js|esbuild/.test(line));
    throw new Error(`Process ${program.pid} has not ended. It said: ${said}\n${left.join('\n')}`);
  });
  return program;
}

async function interrupt(): Promise<void> {
  child.kill('SIGINT');
  expect((await ended(child)).exitCode).toBe(0);
  expect(await running()).toEqual([]);
}

test('`tidemark dev` starts its servers, stops them on Ctrl-C, keeps its data, and restarts after kill -9', async () => {
  const client = await startAndAdd(1);
  const { stdout: token } = await ended(tidemark(folder, ['token', '--sub', 'ann']));
  const ann = { as: null, headers: { authorization: `Bearer ${token}` } };
  expect(await client.data('{ greeting(name: "ann") }', {}, ann)).toEqual({ greeting: 'Hello, ann' });
  expect(codesOf(await client.request('{ greeting(name: "bob") }', {}, ann))).toEqual(['FORBIDDEN']);
  await interrupt();

  await startAndAdd(2);
  child.kill('SIGKILL');
  await ended(child);

  await startAndAdd(3);
  await interrupt();
}, 600_000);
