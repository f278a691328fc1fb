import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { removeNamespace } from '../../src/testing/test-app.js';
import { TestClient } from '../../src/testing/test-client.js';
import { clientOf, linkPackages, makeProject, settingsFor, tidemark } from '../support/project.js';

// One app, edited as its author would. Each test goes on from the one before.
const env = { ...settingsFor('forgot'), KAFKA_PARTITIONS: '1' };
const PATIENCE_MS = 300_000;

let folder: string;
let child: ReturnType<typeof tidemark> | undefined;

async function edit(...changes: (readonly [from: string, to: string])[]): Promise<void> {
  const path = join(folder, 'auction.ts');
  let text = await readFile(path, 'utf8');
  for (const [from, to] of changes) {
    expect(text).toContain(from);
    text = text.replace(from, to);
  }
  await writeFile(path, text);
}

function run(...args: string[]) {
  child = tidemark(folder, args, env);
  return child;
}

beforeAll(async () => {
  folder = await makeProject(['auction']);
  await linkPackages(folder);
});
afterEach(async () => {
  child?.kill();
  await child;
});
afterAll(async () => {
  await removeNamespace(env);
  await rm(folder, { recursive: true, force: true });
});

test(
  'an app records its projection, and stores a row',
  async () => {
    expect(await run('schema')).toMatchObject({ exitCode: 0 });
    const client = await clientOf(run('start'), env.JWT_SECRET);
    await client.data('mutation { enterLot(id: "one", title: "Hamlet", room: "West") { receipt { version } } }');
    const read = () => client.data('{ fromA { nodes { title } } }');
    await eventually(async () => expect((await read()).fromA.nodes).toEqual([{ title: 'Hamlet' }]), 90_000);
  },
  PATIENCE_MS,
);

test(
  '`start` and `schema --check` refuse a changed row and list with the same version, naming each change',
  async () => {
    await edit(
      ['row: entry,', 'row: entry.extend({ letters: z.int() }),'],
      ['(_, data) => data,', '(_, data) => ({ ...data, letters: data.title.length }),'],
      ["expose: ['title',", "expose: ['letters', 'title',"],
      ["{ sort: { carats: 'asc' } }", "{ sort: { letters: 'asc' } }"],
    );
    const message =
      'The projection lots has changed, but its version is still 1: the field letters is new; the list lightest was ' +
      'filtered by nothing and sorted by carats asc, and is now filtered by nothing and sorted by letters asc. ' +
      'Raise its version to 2.';
    for (const args of [['start'], ['start', '--roles', 'gateway'], ['schema', '--check']]) {
      expect(await run(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(message) });
    }
  },
  PATIENCE_MS,
);

test(
  '`dev` rebuilds before it says that it is running, and again when the row is edited while it runs',
  async () => {
    const dev = run('dev');
    let output = '';
    dev.stdout.on('data', (data) => (output += data));
    const client = await clientOf(dev, env.JWT_SECRET);
    expect(await client.data('{ lightest { nodes { letters } } }', {}, { as: null })).toEqual({
      lightest: { nodes: [{ letters: 6 }] },
    });

    await edit(['letters: z.int()', 'letters: z.string()'], ['data.title.length', 'data.title.toUpperCase()']);
    await eventually(async () => {
      const url = output.match(/http:\/\/127\.0\.0\.1:\d+/g)!.at(-1)!;
      const { lightest } = await new TestClient(url, client.token).data(
        '{ lightest { nodes { letters } } }',
        {},
        { as: null },
      );
      expect(lightest.nodes).toEqual([{ letters: 'HAMLET' }]);
    }, 120_000);
  },
  PATIENCE_MS,
);

test(
  '`dev` goes on with a parked stream once its fold is mended',
  async () => {
    const mistake = ['data.title.toUpperCase()', 'data.title.length'] as const;
    await edit(mistake);
    const dev = run('dev');
    let output = '';
    dev.stdout.on('data', (data) => (output += data));
    const client = await clientOf(dev, env.JWT_SECRET);
    await client.data('mutation { enterLot(id: "two", title: "Aida", room: "West") { receipt { version } } }');
    const parked = () => tidemark(folder, ['dead-letters', 'list'], env);
    await eventually(async () => expect((await parked()).stdout).toContain('letters'), 120_000);

    await edit([mistake[1], mistake[0]]);
    await eventually(async () => {
      const url = output.match(/http:\/\/127\.0\.0\.1:\d+/g)!.at(-1)!;
      const { lightest } = await new TestClient(url, client.token).data('{ lightest { nodes { letters } } }');
      expect(lightest.nodes).toEqual([{ letters: 'AIDA' }, { letters: 'HAMLET' }]);
    }, 120_000);
  },
  PATIENCE_MS,
);

test(
  'with a new version, `schema` records a change and `start` rebuilds',
  async () => {
    await edit(
      ['version: 1', 'version: 2'],
      ['letters: z.string()', 'letters: z.int()'],
      ['data.title.toUpperCase()', '-1'],
    );
    expect(await run('schema')).toMatchObject({ exitCode: 0 });
    const client = await clientOf(run('start'), env.JWT_SECRET);
    await eventually(async () => expect((await fetch(`${client.url}/health/ready`)).status).toBe(200), 90_000);
    expect((await client.data('{ lightest { nodes { letters } } }')).lightest.nodes).toEqual([
      { letters: -1 },
      { letters: -1 },
    ]);
  },
  PATIENCE_MS,
);
