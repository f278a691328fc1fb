import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { command, defineAggregate, defineModule, rejected } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { z } from 'zod';
import { pause } from '../../src/concurrency/retry.js';
import { Snapshots } from '../../src/outbox/snapshots.js';
import { ADD, counter, countersModule, TAKE } from '../support/counters.js';
import { codesOf, logOf, range, send, storedVersions } from '../support/inspect.js';

let app: TestApp;
let second: TestApp;
const inserts: any[] = [];
let onInsert: (() => unknown) | undefined;

beforeAll(async () => {
  app = await startTestApp({
    modules: [countersModule],
    roles: ['gateway'],
    codeHash: 'one',
    onMongoCommand: ({ command }) => command.insert === 'log' && inserts.push(command) && onInsert?.(),
  });
  second = await app.another();
});
afterAll(() => app.dispose());

const stored = (id: string): Promise<number[]> => storedVersions(app, 'counter', id);

test('a command is one document, written to a majority and its journal (P1)', async () => {
  await app.data(ADD, { id: 'durable', amounts: [1, 2, 3] });
  expect(inserts.at(-1)).toMatchObject({
    writeConcern: { w: 'majority', j: true },
    documents: [{ first: 1, last: 3 }],
  });
});

test('commands that arrive together share writes, across streams and within one', async () => {
  inserts.length = 0;
  await Promise.all(range(200).map((n) => send(app, counter.commands.add(`group-${n % 20}`, { amounts: [n] }))));
  expect(inserts).toHaveLength(1);
  expect(await stored('group-0')).toEqual(range(10));
});

test('two gateways on one hot stream give each command its own version, with no gap (P3)', async () => {
  const answers = await Promise.all(range(100).map((n) => (n % 2 ? app : second).data(ADD, { id: 'hot' })));
  expect(answers.map(({ add }) => add.receipt.version).sort((a, b) => a - b)).toEqual(range(100));
  expect(await stored('hot')).toEqual(range(100));
});

test('a gateway that never stops writing a stream lets another gateway have its turns', async () => {
  const add = (at: TestApp) => send(at, counter.commands.add('busy', { amounts: [1] }));
  const sent: Promise<string>[] = [];
  // The second gateway is further from the database, so what it has read is old by the time that it writes.
  const log = second.app.engine.logOf('counter');
  const read = log.documents.bind(log);
  const far = jest.spyOn(log, 'documents').mockImplementation(async function* (ranges) {
    yield* read(ranges);
    await pause(50);
  });
  // A command arrives during each of its writes, so it always has the next one waiting.
  onInsert = () => sent.push(add(app));
  onInsert();
  try {
    for (let turn = 0; turn < 3; turn++) await add(second);
  } finally {
    onInsert = undefined;
    far.mockRestore();
    await Promise.all(sent);
  }
  const versions = await stored('busy');
  expect(versions).toEqual(range(versions.length));
});

test('a command that loses a race is decided again, so nothing is taken twice (P3)', async () => {
  await app.data(ADD, { id: 'scarce', amounts: [10] });
  const answers = await Promise.all(
    range(30).map((n) => (n % 2 ? app : second).request(TAKE, { id: 'scarce', amount: 1 })),
  );
  expect(answers.flatMap(codesOf)).toEqual(range(20).map(() => 'REJECTED'));
  expect(await stored('scarce')).toEqual(range(11));
});

test('of several commands that expect one version, one succeeds (P3)', async () => {
  await app.data(ADD, { id: 'expected' });
  const answers = await Promise.all(
    [app, second, app, second].map((at) => at.request(ADD, { id: 'expected', expectedVersion: 1 })),
  );
  expect(answers.flatMap(codesOf)).toEqual(range(3).map(() => 'VERSION_CONFLICT'));
  expect(await stored('expected')).toEqual([1, 2]);
});

test('no rejection, conflict or empty decision rests on a stale cache (P3)', async () => {
  await app.data(ADD, { id: 'stale' });
  await second.data(ADD, { id: 'stale', amounts: [9] });
  expect((await app.data(TAKE, { id: 'stale', amount: 5 })).take.receipt.version).toBe(3);
  expect((await second.data(ADD, { id: 'stale', expectedVersion: 3 })).add.receipt.version).toBe(4);
  expect((await app.data(ADD, { id: 'stale', amounts: [] })).add.receipt.version).toBe(4);
  expect((await second.request(TAKE, { id: 'stale', amount: 7 })).errors).toMatchObject([
    { message: 'There are only 6.', extensions: { code: 'REJECTED', reason: 'TOO_FEW', retryable: false } },
  ]);
});

test('a command that has been beginning streams is still decided on the state of one that exists (P3)', async () => {
  await second.data(ADD, { id: 'elsewhere', amounts: [4, 5] });
  for (const id of ['fresh-1', 'fresh-2']) await app.data(ADD, { id });
  expect((await app.data(ADD, { id: 'elsewhere' })).add.receipt.version).toBe(3);
  await second.data(ADD, { id: 'stocked', amounts: [4] });
  expect(codesOf(await app.request(TAKE, { id: 'fresh-3', amount: 1 }))).toEqual(['REJECTED']);
  expect((await app.data(TAKE, { id: 'stocked', amount: 4 })).take.receipt.version).toBe(2);
});

test('a repeat gets the first answer, also when it would now be refused (P2)', async () => {
  await app.data(ADD, { id: 'repeat', amounts: [5] });
  const variables = { id: 'repeat', amount: 5, commandId: 'take-all' };
  expect((await app.data(TAKE, variables)).take.receipt).toMatchObject({ version: 2, replayed: false });
  expect((await second.data(TAKE, variables)).take.receipt).toMatchObject({ version: 2, replayed: true });
  await app.data(ADD, { id: 'repeat', amounts: [5] });
  expect((await app.data(TAKE, variables)).take.receipt).toMatchObject({ version: 2, replayed: true });
  expect(await stored('repeat')).toEqual([1, 2, 3]);
});

test('repeats that would share a document take effect once (P2)', async () => {
  const options = { actor: { sub: 'ann', roles: [] }, commandId: 'same' };
  const add = counter.commands.add('twins', { amounts: [1] });
  const sent = await Promise.all(range(3).map(() => app.app.engine.commands.send(add, options)));
  expect(sent.map(({ receipt }) => receipt.replayed)).toEqual([false, true, true]);
  expect(await stored('twins')).toEqual([1]);
});

test('a command id belongs to its caller, and cannot be used with other input', async () => {
  const variables = { id: 'scoped', commandId: 'mine' };
  await app.data(ADD, variables, { as: { sub: 'ann' } });
  expect((await app.data(ADD, variables, { as: { sub: 'bob' } })).add.receipt.version).toBe(2);
  const reused = await app.request(ADD, { ...variables, amounts: [2] }, { as: { sub: 'ann' } });
  expect(codesOf(reused)).toEqual(['COMMAND_ID_REUSED']);
  expect((await app.request(ADD, variables, { as: null })).errors).toMatchObject([
    { extensions: { code: 'BAD_USER_INPUT', field: 'commandId' } },
  ]);
});

test('Idempotency-Key gives each field its own id, and the commandId argument wins', async () => {
  const mutation = `mutation {
    a: add(id: "keyed", amounts: [1]) { receipt { commandId replayed } }
    b: add(id: "keyed", amounts: [1]) { receipt { commandId replayed } }
    c: add(id: "keyed", amounts: [1], commandId: "given") { receipt { commandId replayed } }
  }`;
  // The later runs are compiled.
  for (const run of range(5)) {
    const { a, b, c } = await app.data(mutation, {}, { headers: { 'idempotency-key': 'key' } });
    expect([a, b, c]).toEqual(
      ['key/a', 'key/b', 'given'].map((commandId) => ({ receipt: { commandId, replayed: run > 1 } })),
    );
  }
  expect(await stored('keyed')).toEqual([1, 2, 3]);
});

test('an Idempotency-Key that is too long is refused by its own name', async () => {
  const { errors } = await app.request(ADD, { id: 'long' }, { headers: { 'idempotency-key': 'k'.repeat(255) } });
  expect(errors).toMatchObject([{ extensions: { code: 'BAD_USER_INPUT', field: 'Idempotency-Key' } }]);
});

test.each([
  ['an event that Kafka would refuse', { bytes: 1_100_000 }],
  ['too many events', { amounts: range(1001) }],
  ['too many bytes in all', { amounts: range(20), bytes: 300_000 }],
])('a command with %s is refused, and none of its events is stored (P1)', async (_, variables) => {
  expect(codesOf(await app.request(ADD, { id: 'large', ...variables }))).toEqual(['TOO_LARGE']);
  expect(await stored('large')).toEqual([]);
});

test('an object in place of an id never reaches MongoDB as an operator', async () => {
  await expect(send(app, counter.commands.take({ $ne: '' } as any, { amount: 1 }))).rejects.toMatchObject({
    code: 'BAD_USER_INPUT',
  });
});

test('a long stream loads from its snapshot, unless other code made that', async () => {
  await app.data(ADD, { id: 'long', amounts: range(250).map(() => 1) });
  const snapshots = await app.app.engine.logOf('counter').database.collection<any>('snapshots')();
  await eventually(async () =>
    expect(await snapshots.findOne({ _id: 'counter/long' })).toMatchObject({ version: 250 }),
  );
  await app.data(ADD, { id: 'long' });

  // Each event counts twice here, so the total shows which of them were folded again.
  const doubling = defineAggregate({
    name: 'counter',
    events: counter.events,
    initial: () => ({ total: 0 }),
    evolve: { Added: ({ total }, { amount }) => ({ total: total + 2 * amount }) },
    commands: {
      tell: command(z.object({}), ({ total }) => {
        throw rejected('TOLD', String(total));
      }),
    },
  });
  const modules = [defineModule({ name: 'counters', aggregates: [doubling] })];
  const tell = doubling.commands.tell('long', {});
  await expect(send(await app.another({ modules, codeHash: 'one' }), tell)).rejects.toThrow(/^252$/);
  await expect(send(await app.another({ modules, codeHash: 'two' }), tell)).rejects.toThrow(/^502$/);
});

test('a commit records who sent it', async () => {
  await app.data(ADD, { id: 'signed', commandId: 'c1' }, { as: { sub: 'ann' } });
  expect(await (await logOf(app, 'counter')).findOne({ stream: 'counter/signed' })).toMatchObject({
    format: 1,
    epoch: 1,
    commits: [{ actor: 'ann', correlationId: 'c1', causationId: 'c1', events: [{ type: 'Added', dataversion: 1 }] }],
  });
});

test('a snapshot keeps maps, sets and dates, and is not made of a state that would come back changed', async () => {
  class Purse {
    coins = 1;
  }
  const snapshots = new Snapshots(app.app.engine.logOf('counter').database, 'one');
  const states = { plain: { seen: new Map([['a', new Set([new Date(0)])]]) }, classy: new Map([['a', new Purse()]]) };
  for (const [stream, state] of Object.entries(states)) await snapshots.save(stream, 1, { version: 1, slot: 0, state });
  const loaded = await snapshots.load(['plain', 'classy'], 1);
  expect([...loaded.keys()]).toEqual(['plain']);
  expect([...(loaded.get('plain')!.state as any).seen.get('a')].map(Number)).toEqual([0]);
  expect((await snapshots.load(['plain'], 2)).size).toBe(0);
});
