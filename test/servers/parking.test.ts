import { afterEach, expect, test } from '@jest/globals';
import { eventually, stream } from 'tidemark/testing';
import { MAX_LISTED } from '../../src/admin/dead-letters.js';
import { dueWorkIn } from '../../src/consumer/due-work.js';
import { toRecord } from '../../src/outbox/cloud-event.js';
import { ledger } from '../fixtures/ledger/ledger.js';
import { range } from '../support/inspect.js';
import {
  admin,
  deploy,
  deposit,
  publish,
  recordsOf,
  ROW,
  rowOf,
  startLedger,
  tidemark,
  tidemarkJson,
} from '../support/ledger.js';

const LETTERS = '{ deadLetters { id consumer kind key version cause retrying payload } }';

let app;
afterEach(() => app?.dispose());

const letters = async () => (await admin(app, LETTERS)).deadLetters;
const parkedIn = async (of) => (await app.request(ROW, { of, id: 'any' })).extensions.freshness.parked;

/** A record that looks like this version of a stream, whatever the log holds. */
function madeUp(id, version, data) {
  const [event] = stream(ledger().account, id, [{ type: 'Deposited', dataversion: 1, data }]);
  return toRecord({ ...event, version, data: JSON.stringify(data) });
}

test('a fold that throws holds up its own stream alone, and a redrive after the fix resumes it in order', async () => {
  app = await startLedger({}, { roles: ['gateway', 'relay'] });
  const fragile = await deploy(app, { fragile: true }, ['projector']);
  await app.caughtUp();
  await deposit(app, 'bad', 1, { note: 'before' });
  await deposit(app, 'bad', 10, { note: 'poison' });
  const behind = await deposit(app, 'bad', 100, { note: 'after' });
  await deposit(app, 'good', 1000);
  await app.caughtUp();

  expect(await rowOf(app, 'balances', 'bad')).toMatchObject({ total: 1, lastAppliedVersion: 1 });
  expect(await rowOf(app, 'balances', 'good')).toMatchObject({ total: 1000 });
  expect(await rowOf(app, 'owners', 'ann')).toMatchObject({ total: 1001, lastAppliedVersion: 2 });
  const options = { after: behind.token, headers: { 'tidemark-wait': '0' } };
  const { extensions } = await app.request(ROW, { of: 'balances', id: 'bad' }, options);
  expect(extensions.freshness).toMatchObject({ parked: 1, caughtUp: false });
  expect(await admin(app, 'mutation { reconcile { drift } }')).toEqual({ reconcile: { drift: 0 } });

  const cause = 'This note cannot be folded.';
  for (const { value, headers } of await recordsOf(app, 'dead-letters', 2)) {
    expect(JSON.parse(value.toString())).toMatchObject({ subject: 'bad', streamversion: 2 });
    expect(headers['tidemark-cause'].toString()).toBe(cause);
  }
  expect((await tidemark(app, ['dead-letters', 'list'])).stdout).toMatch(
    /projector\.balances\.1 +account\/bad +2 +parked +This note cannot be folded\./,
  );
  expect(await tidemarkJson(app, ['dead-letters', 'discard', '--all'])).toMatchObject({
    exitCode: 1,
    json: [{ outcome: 'refused' }, { outcome: 'refused' }],
  });
  await eventually(async () => {
    const { redrive } = await admin(app, 'mutation { redrive { outcome cause } }');
    expect(redrive).toEqual(Array(2).fill({ outcome: 'failed', cause }));
  });

  await fragile.stop();
  await deploy(app, {}, ['projector']);
  await app.caughtUp();
  expect(await tidemarkJson(app, ['dead-letters', 'redrive', '--all'])).toMatchObject({
    exitCode: 0,
    json: { length: 2 },
  });
  expect(await rowOf(app, 'balances', 'bad', behind)).toMatchObject({ total: 111, lastAppliedVersion: 3 });
  expect(await rowOf(app, 'owners', 'ann', behind)).toMatchObject({ total: 1111, lastAppliedVersion: 4 });
  await eventually(async () =>
    expect([await letters(), await parkedIn('balances'), await parkedIn('owners')]).toEqual([[], 0, 0]),
  );
  expect(await admin(app, 'mutation { reconcile { drift } }')).toEqual({ reconcile: { drift: 0 } });
});

test('records that are not events go to the dead-letter topic byte for byte, park nothing and can be discarded', async () => {
  app = await startLedger();
  const values = [Buffer.from([0xff, 0x00, 0x7b]), Buffer.from('{"hello":1}'), Buffer.alloc(0), null];
  await publish(
    app,
    'account-events',
    values.map((value) => ({ key: 'a', value })),
  );
  expect(await rowOf(app, 'balances', 'a', await deposit(app, 'a', 5))).toMatchObject({ total: 5 });
  await app.caughtUp();

  const own = (await letters()).filter(({ consumer }) => consumer === 'projector.balances.1');
  expect(own.toSorted((a, b) => a.key.localeCompare(b.key)).map(({ cause }) => cause.split(/[:.]/)[0])).toEqual([
    'The record is not JSON',
    'The record is not an event',
    'The record is empty',
    'The record is empty',
  ]);
  const sent = await recordsOf(app, 'dead-letters', 8);
  const ofBalances = sent.filter(({ headers }) => headers['tidemark-consumer'].toString() === 'projector.balances.1');
  expect(ofBalances.map(({ value }) => value?.toString('hex'))).toEqual(values.map((value) => value?.toString('hex')));
  expect(await parkedIn('balances')).toBe(0);

  const discarded = await tidemarkJson(app, ['dead-letters', 'discard', own[0].id]);
  expect(discarded).toMatchObject({ exitCode: 0, json: [{ id: own[0].id, outcome: 'discarded' }] });
  expect(await letters()).toHaveLength(7);
  const unknown = await app.request('mutation { discard(ids: ["x"]) { id } }', {}, { path: '/admin/graphql' });
  expect(unknown.errors).toMatchObject([{ extensions: { code: 'NOT_FOUND' } }]);
});

test('discarding more dead letters than are reported still fails if one of the others is refused', async () => {
  app = await startLedger();
  const due = await dueWorkIn(app.app.engine.board.database)();
  const letter = { consumer: 'projector.gone.1', key: 'k', dueAt: null, cause: '', attempts: 1, since: new Date() };
  await due.insertMany([
    ...range(MAX_LISTED).map((index) => ({ ...letter, _id: `a${index}`, kind: 'record' })),
    { ...letter, _id: 'z', kind: 'stream', through: 0 },
  ]);
  const { exitCode, json } = await tidemarkJson(app, ['dead-letters', 'discard', '--all']);
  expect({ exitCode, last: json.at(-1) }).toMatchObject({ exitCode: 1, last: { id: 'z', outcome: 'refused' } });
  expect(await due.countDocuments()).toBe(1);
});

test('a record that the log does not hold becomes a dead letter, and parks nothing', async () => {
  app = await startLedger();
  await rowOf(app, 'balances', 'a', await deposit(app, 'a', 1));
  await publish(app, 'account-events', [
    madeUp('a', 2, { amount: 'many' }),
    madeUp('b', 50, { owner: 'ann', amount: 1 }),
  ]);
  await eventually(async () => expect(await letters()).toHaveLength(4));
  expect(new Set((await letters()).map(({ kind, cause }) => `${kind}: ${cause}`))).toEqual(
    new Set([2, 50].map((version) => `record: The log has no version ${version} of this stream.`)),
  );
  expect(await rowOf(app, 'balances', 'a', await deposit(app, 'a', 2))).toMatchObject({ total: 3 });
  expect([await parkedIn('balances'), await parkedIn('owners')]).toEqual([0, 0]);
});

test('a damaged record of a stored event is read from the log instead', async () => {
  app = await startLedger({}, { roles: ['gateway', 'projector'] });
  const relay = await deploy(app, {}, ['relay']);
  await app.caughtUp();
  await relay.stop();
  const receipt = await deposit(app, 'a', 7);
  await publish(app, 'account-events', [madeUp('a', 1, { amount: 'seven' })]);
  expect(await rowOf(app, 'balances', 'a', receipt)).toMatchObject({ total: 7 });
  expect(await letters()).toEqual([]);
});

test('a row that outgrows the limit parks its stream at that event, in that projection alone, and jams no feed', async () => {
  app = await startLedger();
  for (let count = 0; count < 11; count++) await deposit(app, 'big', 1, { note: 'x'.repeat(450_000) });
  await app.caughtUp();
  expect(await letters()).toMatchObject([
    {
      consumer: 'projector.balances.1',
      key: 'account/big',
      version: 10,
      cause: expect.stringContaining('the limit is 4194304'),
    },
  ]);
  expect(await rowOf(app, 'balances', 'big')).toMatchObject({ total: 9 });
  expect(await rowOf(app, 'owners', 'ann')).toMatchObject({ total: 11 });
  expect(await rowOf(app, 'balances', 'small', await deposit(app, 'small', 1))).toMatchObject({ total: 1 });
});
