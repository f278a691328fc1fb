import { afterEach, describe, expect, test } from '@jest/globals';
import { defineModule, defineReaction } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { counter } from '../support/counters.js';
import { codesOf, range } from '../support/inspect.js';
import { admin, collection, deploy, deposit, ROW, rowOf, startLedger } from '../support/ledger.js';
import { dueWork } from '../support/reactors.js';
import { HOUR_MS, RealDate, withClockOffBy } from '../support/wrong-clock.js';

let app: TestApp;
afterEach(() => app.dispose());

const JUMPS = [
  ['ahead', HOUR_MS],
  ['behind', -HOUR_MS],
] as const;

/** Reads a row, and expects an asOf that is in the past, with a lag that reaches the present. */
async function trueAsOf(): Promise<number> {
  const asked = RealDate.now();
  const { asOf, lagMs } = (await app.request(ROW, { of: 'balances', id: 'any' })).extensions.freshness;
  if (asOf === null) return (expect(lagMs).toBeNull(), 0);
  expect(Date.parse(asOf)).toBeLessThan(RealDate.now());
  expect(Date.parse(asOf) + lagMs!).toBeGreaterThanOrEqual(asked);
  expect(Date.parse(asOf) + lagMs!).toBeLessThan(asked + HOUR_MS / 2);
  return Date.parse(asOf);
}

async function untilAsOfMovesOn(byMs = 1000): Promise<void> {
  const since = RealDate.now();
  await eventually(async () => expect(await trueAsOf()).toBeGreaterThan(since + byMs));
}

async function expectTokensToBeHonoured(id: string): Promise<void> {
  for (const total of range(20)) {
    const { token } = await deposit(app, id, 1, { owner: id });
    for (const projection of ['balances', 'owners']) {
      const { data, extensions } = await app.request(ROW, { of: projection, id }, { after: token });
      expect([data.row?.total, extensions.freshness.caughtUp]).toEqual([total, true]);
    }
  }
}

describe.each(JUMPS)('with a process whose clock is an hour %s', (_, ms) => {
  test('tokens and asOf hold during the jump and after it (P7, P8)', async () => {
    app = await startLedger();
    await withClockOffBy(ms, async () => {
      await untilAsOfMovesOn();
      await expectTokensToBeHonoured('during');
    });
    await expectTokensToBeHonoured('after');
    // Longer than Kafka keeps a member that sends no heartbeats.
    await untilAsOfMovesOn(9000);
    await expectTokensToBeHonoured('later');
  });

  test('a token that it issued is not taken for applied while the projector is stopped (P8)', async () => {
    app = await startLedger({}, { roles: ['gateway', 'relay'] });
    const projector = await deploy(app, {}, ['projector']);
    await untilAsOfMovesOn();
    await projector.stop();
    const { token } = await withClockOffBy(ms, () => deposit(app, 'a', 1));
    const read = await app.request(ROW, { of: 'balances', id: 'a' }, { after: token });
    expect([codesOf(read), read.extensions.freshness.caughtUp]).toEqual([['STALE_READ'], false]);
  });

  test('a rebuild switches, and the reconciler finds no drift', async () => {
    app = await startLedger();
    await withClockOffBy(ms, async () => {
      await deposit(app, 'a', 5);
      await admin(app, 'mutation { rebuild(projection: "balances") { generation } }');
      await eventually(() => expect(app.app.engine.board.view.control('balances').live.generation).toBe(2));
      expect(await rowOf(app, 'balances', 'a', await deposit(app, 'a', 1))).toMatchObject({ total: 6 });
      expect(await admin(app, 'mutation { reconcile { drift } }')).toEqual({ reconcile: { drift: 0 } });
    });
  });

  test('the metrics give the skew', async () => {
    app = await startLedger();
    const skew = async () =>
      Number(/^tidemark_clock_skew_seconds\S* (\S+)$/m.exec(await app.app.engine.meters.registry.metrics())![1]);
    expect(await skew()).toBeCloseTo(0, 1);
    expect(await withClockOffBy(ms, skew)).toBeCloseTo(ms / 1000, -1);
  });
});

test('a timer does not fire because the clock of its reactor has jumped past it', async () => {
  const reminder = defineReaction({
    name: 'reminder',
    from: counter,
    on: {
      Added({ amount }, { setTimer }, { streamId }) {
        if (amount > 0) setTimer(streamId, amount, counter.commands.take(streamId, { amount }));
      },
    },
  });
  const modules = [defineModule({ name: 'reminders', aggregates: [counter], reactions: [reminder] })];
  app = await startTestApp({ modules, env: { LOG_LEVEL: 'silent' } });
  await app.send(counter.commands.add('distant', { amounts: [HOUR_MS / 2] }));
  await app.send(counter.commands.add('near', { amounts: [3000] }));
  const log = app.app.engine.logOf('counter');
  await withClockOffBy(HOUR_MS, async () => {
    await eventually(async () => expect(await log.head('counter/near')).toBe(2));
    await eventually(async () => expect((await dueWork(app, 'reminders')).map(({ key }) => key)).toEqual(['distant']));
  });
  expect(await log.head('counter/distant')).toBe(1);
});

describe('with stored progress that lies in the future', () => {
  async function restartAfter(edit: (board) => Promise<unknown>): Promise<TestApp> {
    app = await startLedger();
    await rowOf(app, 'balances', 'a', await deposit(app, 'a', 1));
    await app.stop();
    const gateway = await deploy(app, {}, ['gateway']);
    await edit(await collection(gateway, 'board'));
    await gateway.stop();
    const first = app;
    app = await deploy(first, {}, ['gateway']);
    return first;
  }

  const edits = {
    'as format 1 stored it under a clock that was ahead': async (board) => {
      const at = Date.now() + HOUR_MS;
      await board.updateOne({ _id: 'announcement/account-events' }, { $set: { at }, $unset: { tick: '' } });
      for (const _id of ['progress/balances.1', 'progress/owners.1']) {
        await board.replaceOne({ _id }, { 'account-events/0': at, 'account-events/1': at });
      }
      await board.updateOne({ _id: 'control/balances' }, { $set: { frozenUntil: at } });
    },
    "as MongoDB's own clock dated it while that was ahead": async (board) => {
      const at = Date.now() + HOUR_MS;
      const { tick } = await board.findOneAndUpdate({ _id: 'announcement/account-events' }, { $set: { at } });
      const passed = `${tick}@00${at}`;
      await board.updateMany(
        { _id: /^progress/ },
        { $set: { 'account-events#0': passed, 'account-events#1': passed } },
      );
    },
    'from a dump of a cluster whose logical time was ahead': async (board) => {
      const tick = 'f'.repeat(16);
      await board.updateOne({ _id: 'announcement/account-events' }, { $set: { tick } });
      const passed = `${tick}@00${Date.now()}`;
      await board.updateMany(
        { _id: /^progress/ },
        { $set: { 'account-events#0': passed, 'account-events#1': passed } },
      );
    },
  };

  test.each(Object.entries(edits))('%s, nothing is claimed until asOf is right again (P7, P8)', async (_, edit) => {
    const first = await restartAfter(edit);
    try {
      const { token } = await deposit(app, 'a', 1);
      const headers = { 'tidemark-wait': '100' };
      const { extensions } = await app.request(ROW, { of: 'balances', id: 'a' }, { after: token, headers });
      expect(extensions.freshness).toEqual({ asOf: null, lagMs: null, caughtUp: false, parked: 0 });
      const { status } = await admin(app, '{ status { projections { asOf lagMs } } }');
      expect(status.projections).toEqual([
        { asOf: null, lagMs: null },
        { asOf: null, lagMs: null },
      ]);

      await deploy(first, {}, ['relay', 'projector']);
      await untilAsOfMovesOn();
      await expectTokensToBeHonoured('healed');
    } finally {
      app = first;
    }
  });
});

test('of the announcements that wait while MongoDB is busy, only the newest of each topic is written', async () => {
  const written = [];
  const onMongoCommand = ({ command }) => command.update === 'board' && written.push(...command.updates);
  app = await startLedger({}, { roles: ['gateway'], onMongoCommand });
  const { board } = app.app.engine;
  const beats = range(1500).map((at) => ({ tick: String(at).padStart(16, '0'), at, offsets: [at], series: 0 }));
  await Promise.all(
    beats.flatMap((beat) => ['one', 'other'].map((topic) => board.publishWatermark({ topic, ...beat }))),
  );
  expect(written.map(({ u }) => [u.topic, u.at])).toEqual([
    ['one', 1500],
    ['other', 1500],
  ]);
});
