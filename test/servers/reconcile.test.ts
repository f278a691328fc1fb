import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import mongoose from 'mongoose';
import { eventually } from 'tidemark/testing';
import { createLogger } from '../../src/app/logger.js';
import { reconcilerLease } from '../../src/projector/reconciling/reconciler.js';
import {
  admin,
  collection,
  deploy,
  deposit,
  ROW_UPDATED,
  rowOf,
  SERVING,
  SLOW_MS,
  startLedger,
  tidemark,
  tidemarkJson,
} from '../support/ledger.js';

const RECONCILE = `mutation ($of: String, $repair: Boolean! = false) {
  reconcile(projection: $of, repair: $repair) { drift repaired undecided findings { row kind fields } }
}`;
const EAGER = { RECONCILE_PERCENT: '50', RECONCILE_REST_MS: '100' };

let app;
const reconcile = async (of = undefined, repair = false) => (await admin(app, RECONCILE, { of, repair })).reconcile;

describe.each([
  ['balances', 'one stream', (name) => `${name}-1`, 3],
  ['owners', 'many streams', (name) => name, 7],
])('in %s, whose rows come from %s,', (of, _, idOf, total) => {
  let rows;
  beforeAll(async () => {
    app = await startLedger();
    for (const owner of ['edited', 'deleted', 'renumbered', 'healthy']) {
      for (const [number, amount] of [
        [1, 1],
        [1, 2],
        [2, 4],
      ])
        await deposit(app, `${owner}-${number}`, amount, { owner });
    }
    await app.caughtUp();
    rows = await collection(app, `rows.${of}.1`);
  });
  afterAll(() => app?.dispose());

  /** It waits out a machine so slow that the projection cannot be judged. */
  async function findsAndRepairs(findings) {
    await eventually(async () =>
      expect(await reconcile(of)).toEqual({ drift: 1, repaired: 0, undecided: 0, findings }),
    );
    await eventually(async () => expect(await reconcile(of, true)).toMatchObject({ drift: 0, repaired: 1 }));
    expect(await reconcile(of)).toMatchObject({ drift: 0, findings: [] });
  }

  test('a row edited by hand is found, and its subscriber gets the mended row', async () => {
    const id = idOf('edited');
    await rows.updateOne({ _id: id }, { $set: { 'data.total': 999 } });
    const { messages } = app.subscribe(ROW_UPDATED, { of, id });
    await eventually(() => expect(messages).toHaveLength(1));
    await findsAndRepairs([{ row: id, kind: 'changed', fields: ['total'] }]);
    await eventually(() => expect(messages.map(({ data }) => data.rowUpdated.total)).toEqual([999, total]));
    expect(messages[1].data.rowUpdated.revision > messages[0].data.rowUpdated.revision).toBe(true);
  });

  test('a deleted row is found and comes back with a higher revision', async () => {
    const id = idOf('deleted');
    const before = await rowOf(app, of, id);
    await rows.deleteOne({ _id: id });
    await findsAndRepairs([{ row: id, kind: 'missing', fields: ['(row)'] }]);
    const after = await rowOf(app, of, id);
    expect(after).toEqual({ ...before, revision: expect.any(String) });
    expect(after.revision > before.revision).toBe(true);
  });

  test.each([99, 'two'])('a version that was overwritten with %j is found', async (version) => {
    await rows.updateOne({ _id: idOf('renumbered') }, { $set: { version } });
    await findsAndRepairs([{ row: idOf('renumbered'), kind: 'changed', fields: ['lastAppliedVersion'] }]);
  });

  test('an orphan is found and removed', async () => {
    await rows.insertOne({ ...(await rows.findOne({ _id: idOf('healthy') })), _id: 'nobody' });
    await findsAndRepairs([{ row: 'nobody', kind: 'orphan', fields: ['(row)'] }]);
    expect(await rowOf(app, of, 'nobody')).toBeNull();
  });

  test.each([7, null, { a: 1 }, new mongoose.Types.ObjectId()])('an orphan with the id %j is found', async (_id) => {
    await rows.insertOne({ ...(await rows.findOne({ _id: idOf('healthy') })), _id }, { forceServerObjectId: true });
    await findsAndRepairs([{ row: JSON.stringify(_id), kind: 'orphan', fields: ['(row)'] }]);
  });
});

describe('reconciliation', () => {
  afterEach(() => app?.dispose());

  test('finds a bug in a fold by the audit, unasked, and tells the status, the log and the metrics', async () => {
    const lines = [];
    const logger = createLogger('error', { write: (line) => lines.push(JSON.parse(line)) });
    app = await startLedger({ buggy: true }, { roles: [...SERVING, 'reconciler'], env: EAGER, logger });
    await deposit(app, 'unlucky', 13);
    await deposit(app, 'lucky', 7, { owner: 'bob' });

    const finding = { kind: 'audit', fields: ['total'] };
    await eventually(async () => {
      const { status } = await admin(app, '{ status { projections { name drift findings { row kind fields } } } }');
      expect(status.projections).toEqual([
        { name: 'balances', drift: 1, findings: [{ row: 'unlucky', ...finding }] },
        { name: 'owners', drift: 1, findings: [{ row: 'ann', ...finding }] },
      ]);
      expect(lines).toContainEqual(expect.objectContaining({ msg: 'A row has drifted', row: 'ann', ...finding }));
    }, SLOW_MS);
    const metrics = await fetch(`${app.url}/metrics`, {
      headers: { authorization: `Bearer ${await app.token('ops', ['admin'])}` },
    });
    expect(await metrics.text()).toContain('tidemark_projection_drifted_rows{projection="balances"} 1');

    // Mending the edit leaves the bug, so the row does not count as repaired.
    await (
      await collection(app, 'rows.balances.1')
    ).updateOne({ _id: 'unlucky' }, { $set: { 'data.label': 'edited' } });
    expect(await reconcile(undefined, true)).toMatchObject({ drift: 2, repaired: 0 });
    expect(await rowOf(app, 'balances', 'unlucky')).toMatchObject({ label: 'first' });
  });

  test('goes on where another process stopped its pass', async () => {
    app = await startLedger();
    for (const id of ['a', 'z']) await deposit(app, id, 1);
    await app.caughtUp();
    await (await collection(app, 'rows.balances.1')).updateMany({}, { $set: { 'data.total': 999 } });
    const lease = reconcilerLease(app.app.engine.board.database, 'balances');
    const pass = { copy: 'balances.1', startedAt: new Date(), cursor: { afterRow: 'm' } };
    await lease.hold(new AbortController().signal, (held) => held.save({ pass }));

    await app.another({ roles: ['reconciler'], env: { ...EAGER, RECONCILE_REST_MS: '3600000' } });
    await eventually(async () => expect((await lease.read()).pass).toBeNull(), SLOW_MS);
    expect(await (await collection(app, 'findings')).distinct('key')).toEqual(['z']);
  });

  test('finds nothing in a healthy system under load, or in one that only lags', async () => {
    app = await startLedger({}, { roles: ['gateway', 'relay'], env: EAGER });
    const projector = await deploy(app, {}, ['projector', 'reconciler']);
    await app.caughtUp();
    let writing = true;
    const writers = Array.from({ length: 4 }, async (_, writer) => {
      for (let count = 0; writing; count++)
        await deposit(app, `${writer}-${count % 60}`, 1, { owner: `owner-${count % 7}` });
    });
    try {
      for (let pass = 0; pass < 4; pass++) expect((await reconcile()).findings).toEqual([]);
      await projector.stop();
      await deposit(app, 'not-projected', 1, { owner: 'not-projected' });
    } finally {
      writing = false;
      await Promise.all(writers);
    }
    const lagging = await reconcile('balances');
    expect(lagging.findings).toEqual([]);
    expect(lagging.undecided).toBeGreaterThan(0);
    expect(await (await collection(app, 'findings')).countDocuments()).toBe(0);
  });

  test('by the program, with no app running, exits 1 for a deleted row and 0 once it is repaired', async () => {
    app = await startLedger({}, { roles: ['gateway'] });
    const workers = await deploy(app, {}, ['relay', 'projector']);
    await deposit(app, 'a', 5);
    await app.caughtUp();
    await eventually(async () => {
      expect((await admin(app, '{ status { projections { lagEvents } } }')).status.projections).toEqual(
        Array(2).fill({ lagEvents: 0 }),
      );
    });
    await workers.stop();
    await (await collection(app, 'rows.balances.1')).deleteOne({ _id: 'a' });

    const found = await tidemark(app, ['reconcile', 'balances']);
    expect(found).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/balances +a +missing +\(row\)/) });
    const repaired = await tidemarkJson(app, ['reconcile', '--repair']);
    expect(repaired).toMatchObject({ exitCode: 0, json: { repaired: 1, drift: 0 } });
    expect(await rowOf(app, 'balances', 'a')).toMatchObject({ total: 5 });
    const findings = await collection(app, 'findings');
    expect(await findings.countDocuments()).toBe(0);

    // Once an event is on its way, a missing row cannot be told from lag. A finding from before stands.
    await (await collection(app, 'rows.balances.1')).deleteOne({ _id: 'a' });
    expect(await reconcile('balances')).toMatchObject({ drift: 1, undecided: 0 });
    await deposit(app, 'b', 1);
    expect(await reconcile('balances')).toMatchObject({ drift: 0, undecided: 2 });
    expect(await findings.distinct('key')).toEqual(['a']);
  });
});
