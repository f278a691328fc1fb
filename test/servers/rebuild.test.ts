import { afterEach, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { Lease } from '../../src/mongo/lease.js';
import { beginRebuild, firstControl, switchToNext } from '../../src/projector/rebuilding/control.js';
import { BoardStore } from '../../src/rows/board-store.js';
import { Feed } from '../../src/rows/feed.js';
import {
  admin,
  collection,
  deploy,
  deposit,
  ROW_UPDATED,
  rowOf,
  SLOW_MS,
  startLedger,
  tidemark,
  tidemarkJson,
} from '../support/ledger.js';
import { startTraffic } from '../support/traffic.js';

const LONG_MS = 300_000;

let app, traffic, child;
afterEach(async () => {
  child?.kill('SIGKILL');
  await Promise.all([child, traffic?.stop()]);
  await app?.dispose();
});

const control = (name) => app.app.engine.board.readControl(name);
const isLive = (name, copy) =>
  eventually(() => expect(app.app.engine.board.view.control(name).live).toMatchObject(copy), SLOW_MS);
const findings = async (instance) =>
  (await admin(instance, 'mutation { reconcile { findings { row } } }')).reconcile.findings;

/** The names of the collections, documents and groups that belong to a copy. */
async function tracesOf(copy) {
  const { board, brokers } = app.app.engine;
  const database = await board.database.native();
  const names = [
    ...(await database.listCollections().toArray()).map(({ name }) => name),
    ...(await database.collection('board').distinct('_id')),
    ...(await database.collection('leases').distinct('_id')),
    ...(await database.collection('due').distinct('consumer')),
    ...(await brokers.groups()),
  ];
  return names.filter((name) => name.endsWith(copy));
}

test(
  'a rebuild under constant reads, token waits, writes and subscribers gives no failed, missing or older read',
  async () => {
    app = await startLedger();
    await deposit(app, 'quiet', 5);
    await app.caughtUp();
    await (await collection(app, 'rows.balances.1')).updateOne({ _id: 'quiet' }, { $set: { 'data.total': 999 } });
    const quiet = app.subscribe(ROW_UPDATED, { of: 'balances', id: 'quiet' });
    traffic = await startTraffic(app);
    expect(await tracesOf('owners.1')).toHaveLength(5);

    await admin(app, 'mutation { rebuild(projection: "owners") { generation } }');
    const { exitCode, stdout, stderr } = await tidemark(app, ['rebuild', 'balances']);
    expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: 'Generation 2 of balances is live.' });
    expect(stderr).toMatch(/balances .* 100% +\d+ of \d+/);
    await isLive('owners', { generation: 2 });
    await traffic.finish();

    await eventually(() => expect(quiet.messages.map(({ data }) => data.rowUpdated.total)).toEqual([999, 5]));
    expect(await findings(app)).toEqual([]);
    expect(await (await collection(app, 'marks.owners.2')).indexExists('keys_1')).toBe(true);
    await eventually(
      async () => expect([await tracesOf('balances.1'), await tracesOf('owners.1')]).toEqual([[], []]),
      SLOW_MS,
    );
  },
  LONG_MS,
);

test(
  'raising the version rebuilds beside the old code, which then reads the new rows and undoes nothing',
  async () => {
    app = await startLedger();
    traffic = await startTraffic(app);
    const newer = await deploy(app, { version: 2 });
    for (const name of ['balances', 'owners']) await isLive(name, { generation: 2, version: 2 });
    await deploy(app, { version: 1 }, ['projector']);
    await traffic.finish();

    for (const instance of [app, newer])
      expect(await rowOf(instance, 'balances', 'busy')).toMatchObject({ label: 'second' });
    expect(await findings(newer)).toEqual([]);
    const refused = await app.request('mutation { reconcile { drift } }', {}, { path: '/admin/graphql' });
    expect(refused.errors).toMatchObject([{ extensions: { reason: 'OTHER_VERSION' } }]);
    expect(await control('balances')).toMatchObject({ live: { version: 2 }, next: null });
  },
  LONG_MS,
);

test(
  'a rebuild with no app running survives SIGKILL, and the next one finishes the same copy and cleans up',
  async () => {
    app = await startLedger({}, { roles: ['gateway'] });
    const workers = await deploy(app, {}, ['relay', 'projector']);
    await Promise.all(
      Array.from({ length: 4500 }, (_, index) => deposit(app, `a${index}`, 1, { owner: `o${index % 9}` })),
    );
    await app.caughtUp();
    await workers.stop();

    // Holding this keeps the rebuild from finishing before the kill, however late that comes.
    await new Lease(app.app.engine.board.database, 'switch/owners').hold(new AbortController().signal, async () => {
      child = tidemark(app, ['rebuild', 'owners']);
      const marks = await collection(app, 'marks.owners.2');
      await eventually(async () => expect(await marks.findOne()).not.toBeNull(), SLOW_MS);
      child.kill('SIGKILL');
      await child;
    });
    expect(await control('owners')).toMatchObject({ live: { generation: 1 }, next: { generation: 2 } });
    expect(await rowOf(app, 'owners', 'o0')).toMatchObject({ total: 500 });

    await deposit(app, 'late', 1, { owner: 'o0' });
    expect(await tidemarkJson(app, ['rebuild', 'owners'])).toMatchObject({ exitCode: 0, json: { generation: 2 } });
    const rows = await (await collection(app, 'rows.owners.2')).find({}, { sort: { _id: 1 } }).toArray();
    expect(rows.map(({ data }) => data.total)).toEqual([501, ...Array(8).fill(500)]);
    expect(await tracesOf('owners.1')).toEqual([]);
  },
  LONG_MS,
);

test(
  'a new generation that parks a stream which the live one has does not go live, until fixed code takes its place',
  async () => {
    app = await startLedger();
    await rowOf(app, 'balances', 'a', await deposit(app, 'a', 1, { note: 'poison' }));
    const variant = { version: 2, fragile: true };
    const broken = await deploy(app, variant, ['projector']);
    const blocked = await tidemark(app, ['rebuild', 'balances'], { variant });
    expect(blocked).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('The new generation has parked account/a'),
    });
    const { board } = app.app.engine;
    const since = Date.now();
    await eventually(() => expect(board.view.progress('balances.2').asOf).toBeGreaterThan(since + 1500), SLOW_MS);
    expect(await rowOf(app, 'balances', 'a')).toMatchObject({ total: 1, label: 'first' });

    await broken.stop();
    await deploy(app, { version: 3 }, ['projector']);
    await isLive('balances', { version: 3 });
    expect(await rowOf(app, 'balances', 'a')).toMatchObject({ total: 1, label: 'second' });
  },
  LONG_MS,
);

test('a gateway that has heard of a freeze reads the new generation before its feed brings the switch', async () => {
  app = await startLedger({}, { roles: ['gateway'] });
  const { board, logger } = app.app.engine;
  const code = { version: 1, epoch: 1 };
  const frozen = { ...beginRebuild(firstControl(code), code, 0), frozenUntil: Date.now() + LONG_MS };
  await board.changeControl('balances', () => frozen);
  const feed = new Feed(new BoardStore(board.database), logger);
  const stop = new AbortController();
  await Promise.all([feed.run(stop.signal), feed.loaded.then(() => stop.abort())]);

  expect(await feed.liveGeneration('balances')).toMatchObject({ generation: 1 });
  await board.changeControl('balances', (now) => switchToNext(now, Date.now()));
  expect(await feed.liveGeneration('balances')).toMatchObject({ generation: 2 });
});

test('a freeze that a dead process left behind is ended by the live generation, so that a late switch cannot happen', async () => {
  app = await startLedger();
  const frozenUntil = Date.now() + 1000;
  await app.app.engine.board.changeControl('balances', (now) => ({ ...now, frozenUntil }));
  await eventually(async () => {
    await rowOf(app, 'balances', 'a', await deposit(app, 'a', 1));
    expect((await control('balances')).frozenUntil).toBe(0);
  });
});
