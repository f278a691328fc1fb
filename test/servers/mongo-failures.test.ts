import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { interruptServer, resumeServer, startServers, type StartedServers } from '../../src/local-servers/index.js';
import { card, cardsModule } from '../support/cards.js';
import { ADD, COUNTER, counter, COUNTER_UPDATED, countersModule } from '../support/counters.js';
import { hive, hivesModule, resolver, WORK } from '../support/hives.js';
import { codesOf, logOf, range, readTopic, send, storedVersions, versionsIn } from '../support/inspect.js';

// The write databases are on a server of this file's own, which it may break. The rows are on the usual one.
let directory: string;
let own: StartedServers;
let app: TestApp;

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), 'tidemark-failures-'));
  own = await startServers({ needed: ['mongodb'], directory, env: {} });
  const env = { MONGODB_URI: own.settings.MONGODB_URI, MONGODB_READ_URI: process.env.MONGODB_URI };
  app = await startTestApp({ modules: [countersModule], env });
});
afterEach(() => failPoint('off'));
afterAll(async () => {
  await app?.dispose();
  await own?.stop();
  await rm(directory, { recursive: true, force: true });
});

async function failPoint(mode: object | string, data: object = {}): Promise<void> {
  const client = (await app.app.engine.writeCluster.connect()).getClient();
  await client.db('admin').command({ configureFailPoint: 'failCommand', mode, data });
}

const stored = (id: string): Promise<number[]> => storedVersions(app, 'counter', id);
const unconfirmed = { failCommands: ['insert'], writeConcernError: { code: 64, errmsg: 'waiting for replication' } };

test('a write that is not confirmed is not acknowledged, and its repeat takes effect once (P1, P2)', async () => {
  await app.data(ADD, { id: 'unsure' });
  await failPoint({ times: 1 }, unconfirmed);
  const variables = { id: 'unsure', commandId: 'again' };
  expect((await app.request(ADD, variables)).errors).toMatchObject([
    { extensions: { code: 'OUTCOME_UNKNOWN', retryable: true } },
  ]);
  expect((await app.data(ADD, variables)).add.receipt).toMatchObject({ version: 2, replayed: true });
  expect((await app.data(ADD, { id: 'unsure' })).add.receipt.version).toBe(3);
  expect(await stored('unsure')).toEqual([1, 2, 3]);
});

test('a write-concern error leaves the whole batch unknown, also an item that a duplicate refused (P1)', async () => {
  const other = await app.another({ roles: ['gateway'] });
  const add = (id: string, at = app): Promise<string> => send(at, counter.commands.add(id, { amounts: [1] }));
  await Promise.all([add('raced'), add('alone')]);
  await add('raced', other);
  await failPoint({ times: 1 }, unconfirmed);
  expect(await Promise.allSettled([add('raced'), add('alone')])).toMatchObject(
    range(2).map(() => ({ reason: { code: 'OUTCOME_UNKNOWN' } })),
  );
  await failPoint('off');

  // With no such error, the loser of a batch is decided again and its neighbour is stored once.
  await Promise.all([add('raced'), add('alone')]);
  await add('raced', other);
  await Promise.all([add('raced'), add('alone')]);
  expect([await stored('raced'), await stored('alone')]).toEqual([range(5), range(4)]);
  await other.stop();
});

test('an item that fails for another reason than a duplicate is never acknowledged (P1)', async () => {
  const database = await app.app.engine.logOf('counter').database.native();
  await database.command({ collMod: 'log', validator: { stream: { $ne: 'counter/barred' } } });
  const [barred] = await Promise.allSettled(
    ['barred', 'beside'].map((id) => send(app, counter.commands.add(id, { amounts: [1] }))),
  );
  expect(barred).toMatchObject({ reason: { code: 'OUTCOME_UNKNOWN' } });
  expect([await stored('barred'), await stored('beside')]).toEqual([[], [1]]);
});

test('a request that looks for its earlier commands does not wait for a database that hangs', async () => {
  const env = { MONGODB_URI: `${own.settings.MONGODB_URI}&appName=hanging` };
  const gateway = await app.another({ modules: [hivesModule], roles: ['gateway'], env });
  resolver.script = async (send) => (await send(hive.commands.fill(randomUUID(), { jars: 1 }))).receipt.version;
  await gateway.data(WORK, { id: 'any', commandId: 'before' });

  const hang = { failCommands: ['find'], appName: 'hanging', blockConnection: true, blockTimeMS: 15_000 };
  await failPoint({ times: 1 }, hang);
  expect(codesOf(await gateway.request(WORK, { id: 'any', commandId: 'hung' }))).toEqual(['UNAVAILABLE']);
  await eventually(async () =>
    expect(await gateway.data(WORK, { id: 'any', commandId: 'hung' })).toEqual({ work: '1' }),
  );
  await gateway.stop();
});

test('the log is read at majority', async () => {
  expect((await logOf(app, 'counter')).readConcern).toMatchObject({ level: 'majority' });
});

test('a relay whose place has left the oplog sends the log again (P4)', async () => {
  await app.data(ADD, { id: 'history', amounts: [1] });
  await app.caughtUp();
  await failPoint({ times: 1 }, { failCommands: ['getMore'], errorCode: 286 });
  await eventually(async () => expect(versionsIn(await readTopic(app, 'counter-events'), 'history')).toEqual([1, 1]));
  await app.data(ADD, { id: 'history', amounts: [2] });
  await app.caughtUp();
  expect((await app.data(COUNTER, { id: 'history' })).counter.amounts).toEqual([1, 2]);
});

test('a gateway whose feed is behind sends a new subscriber no revision that was already overtaken (P9)', async () => {
  const uri = own.settings.MONGODB_URI!;
  const library = await startTestApp({ modules: [cardsModule], env: { MONGODB_URI: uri } });
  try {
    let polls = 0;
    const lagging = await library.another({
      roles: ['gateway'],
      env: { MONGODB_URI: `${uri}&appName=lagging` },
      onMongoCommand: ({ commandName }) => commandName === 'getMore' && polls++,
    });
    const delay = { failCommands: ['getMore'], appName: 'lagging', blockConnection: true, blockTimeMS: 3000 };
    await failPoint('alwaysOn', delay);
    polls = 0;
    await eventually(() => expect(polls).toBeGreaterThan(0));

    const write = async (id: string, rank: number, tags: string[] = []): Promise<void> => {
      const after = await send(library, card.commands.write(id, { owner: 'ann', rank, tags }));
      await eventually(() => library.data('{ cards { __typename } tag(id: "1") { uses } }', {}, { after }));
    };
    await write('on-the-first-page', 1);
    await write('beyond', 2);
    // More rows than the feed takes at once, so that the two revisions reach it apart.
    await write('filler', 9, range(2001).map(String));
    await write('beyond', 3);
    const { messages } = lagging.subscribe('subscription { cardsUpdated(first: 1) { rank } }');
    await eventually(() => expect(messages).not.toEqual([]));
    await failPoint('off');
    await write('last', 4);
    const ranks = (): number[] => messages.map(({ data }) => data.cardsUpdated.rank);
    await eventually(() => expect(ranks()).toContain(4));
    expect(ranks()).not.toContain(2);
  } finally {
    await library.dispose();
  }
});

test('a crash of the write databases loses no acknowledged command and stops no query (P1, P6)', async () => {
  const after = (await app.data(ADD, { id: 'crash', amounts: range(3) })).add.receipt.token;
  await app.caughtUp();

  // This command is on its way when the server dies, so nobody can say that it had no effect.
  let sent = false;
  const writer = await app.another({
    roles: ['gateway'],
    onMongoCommand: ({ command }) => (sent ||= command.insert === 'log'),
  });
  await failPoint({ times: 1 }, { failCommands: ['insert'], blockConnection: true, blockTimeMS: 60_000 });
  const underWay = writer.request(ADD, { id: 'cut', commandId: 'cut' });
  await eventually(() => expect(sent).toBe(true));
  await interruptServer(directory, 'mongodb', 'SIGKILL');

  try {
    const reader = await app.another({ roles: ['gateway'] });
    expect((await reader.data(COUNTER, { id: 'crash' }, { after })).counter.total).toBe(6);
    const { messages } = reader.subscribe(COUNTER_UPDATED, { id: 'crash' });
    await eventually(() => expect(messages[0]?.data.counterUpdated.total).toBe(6));
    expect(codesOf(await underWay)).toEqual(['OUTCOME_UNKNOWN']);

    // The other way round: the log can be reached, and the rows cannot.
    const env = { MONGODB_URI: app.env.MONGODB_READ_URI, MONGODB_READ_URI: app.env.MONGODB_URI };
    const blind = app.another({ roles: ['gateway'], env });
    const [cached, fresh, query, mutation] = await Promise.all([
      app.request(ADD, { id: 'crash' }),
      reader.request(ADD, { id: 'crash' }),
      blind.then((at) => at.request(COUNTER, { id: 'crash' })),
      blind.then((at) =>
        at.request('mutation { add(id: "b", amounts: [1]) { receipt { version } counter { total } } }'),
      ),
    ]);
    expect([cached, fresh, query].map(codesOf)).toEqual([['UNAVAILABLE'], ['UNAVAILABLE'], ['UNAVAILABLE']]);
    expect([mutation.errors, mutation.extensions.freshness.caughtUp]).toEqual([undefined, false]);
    expect(mutation.data).toEqual({ add: { receipt: { version: 1 }, counter: null } });
    await (await blind).stop();
  } finally {
    await resumeServer(directory, 'mongodb');
  }

  await eventually(() => app.data(ADD, { id: 'crash', amounts: [4], commandId: 'back' }));
  await app.caughtUp();
  expect((await app.data(COUNTER, { id: 'crash' })).counter.amounts).toEqual(range(4));
});
