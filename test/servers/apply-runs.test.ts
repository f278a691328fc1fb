import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { defineProjection } from 'tidemark';
import { runsOf } from '../../src/consumer/runs.js';
import { eventsOf } from '../../src/outbox/log-document.js';
import { replayFrom } from '../../src/outbox/replay.js';
import { applyRuns } from '../../src/projector/apply-runs.js';
import { applyTogether } from '../../src/projector/draft.js';
import { compareRows } from '../../src/projector/compare-rows.js';
import { RowStore } from '../../src/rows/row-store.js';
import { deliveries } from '../../src/testing/deliveries.js';
import { plainFold } from '../../src/testing/given-projection.js';
import { ledger } from '../fixtures/ledger/ledger.js';
import { deposit, startLedger } from '../support/ledger.js';

const { account, balances, owners } = ledger();

let app, replay, events;
let generations = 0;
beforeAll(async () => {
  app = await startLedger({}, { roles: ['gateway'] });
  for (let index = 0; index < 12; index++) {
    await deposit(app, 'abc'[index % 3], 2 ** index, { owner: index % 2 ? 'ann' : 'bob', note: `note ${index}` });
  }
  const { documents } = await app.app.engine.logOf('account').open();
  events = (await documents.find({}, { sort: { stream: 1, first: 1 } }).toArray()).flatMap(eventsOf);
  replay = replayFrom(app.app.engine.logOf);
});
afterAll(() => app?.dispose());

async function newCopy(projection) {
  const copy = { generation: ++generations, version: 1, epoch: 1 };
  const store = new RowStore(app.app.engine.board.database, projection, copy);
  await store.create();
  const apply = (batch, writable = () => Promise.resolve()) =>
    applyRuns({ projection, store, replay, writable }, runsOf(batch));
  const rows = async () =>
    new Map((await (await store.rows()).find().toArray()).map(({ _id, version, data }) => [_id, { version, data }]));
  const together = (batches) =>
    applyTogether({ projection, store, replay, writable: () => Promise.resolve() }, batches);
  return { store, apply, together, rows };
}

const crash = () => Promise.reject(new Error('crashed'));

test.each([balances, owners])(
  'any repeats, reordering, batches and crashes, in two consumers at once, end in a plain fold of $name',
  async (projection) => {
    const { store, apply, rows } = await newCopy(projection);
    const expected = plainFold(projection, [events]);
    async function consume(plan) {
      for (const delivery of plan) {
        const batch = delivery.batch.map((index) => events[index]);
        if (delivery.crash === 'before-write')
          await apply(batch, crash).catch(({ message }) => expect(message).toBe('crashed'));
        if (delivery.crash === 'after-write') await apply(batch);
        expect((await apply(batch)).size).toBe(0);
        // At every moment, each row is the fold of a gapless prefix of its streams.
        expect(
          await compareRows(
            projection,
            store,
            replay,
            [...expected.keys()].filter((key) => projection.gathers || batch.some(({ streamId }) => streamId === key)),
          ),
        ).toEqual([]);
      }
    }
    const plans = fc.array(deliveries(events.length), { minLength: 1, maxLength: 2 });
    const property = fc.asyncProperty(plans, async (consumers) => {
      await Promise.all([(await store.rows()).deleteMany({}), (await store.marks()).deleteMany({})]);
      await Promise.all(consumers.map(consume));
      expect(await rows()).toEqual(expected);
    });
    await fc.assert(property, { seed: 2291, numRuns: 25, endOnFailure: true });
  },
  300_000,
);

test('a batch that lands between the reads of a gathered row and of its marks raises no false alarm', async () => {
  const { store, apply } = await newCopy(owners);
  await apply(events.slice(0, 2));
  const marks = await store.marks();
  async function* findLate(...query) {
    await apply(events);
    yield* marks.find(...query);
  }
  const late = Object.assign(Object.create(store), { marks: () => Promise.resolve({ find: findLate }) });
  expect(await compareRows(owners, late, replay, ['ann', 'bob'])).toEqual([]);
});

function gathering(fold, key = () => 'all') {
  const initial = () => ({ seen: [] });
  return defineProjection({
    name: 'gathered',
    version: 1,
    from: account,
    initial,
    evolve: { Deposited: { key, fold } },
  });
}

test('history that is folded together, in batches of any size, gives the rows and marks of a plain fold', async () => {
  for (const size of [1, 3, 5, 12]) {
    const { store, together, rows } = await newCopy(owners);
    const batches = Array.from({ length: Math.ceil(12 / size) }, (_, at) => events.slice(at * size, (at + 1) * size));
    expect(await together(batches)).toBe(true);
    expect(await rows()).toEqual(plainFold(owners, [events]));
    expect(await compareRows(owners, store, replay, ['ann', 'bob'])).toEqual([]);
  }
});

test('history is not folded together, and nothing is written, if a later batch is in already', async () => {
  const { apply, together, rows } = await newCopy(owners);
  await apply(events.slice(8, 10));
  const before = await rows();
  expect(await together([events.slice(0, 6), events.slice(6)])).toBe(false);
  expect(await rows()).toEqual(before);
});

test('history is not folded together if a fold changes its row and throws, even only once', async () => {
  let folds = 0;
  const { together, rows } = await newCopy(
    gathering((row) => {
      row.seen.push(++folds);
      if (folds === 8) throw new Error('This time only.');
      return row;
    }),
  );
  expect(await together([events.slice(0, 6), events.slice(6)])).toBe(false);
  expect(await rows()).toEqual(new Map());
});

test('a fold that spoils a shared row before it throws parks its own stream and no other', async () => {
  const { apply, rows } = await newCopy(
    gathering((row, _, { streamId, version }) => {
      if (row.seen.includes('spoiled')) throw new Error('The row is spoiled.');
      const throws = streamId === 'a' && version === 3;
      row.seen.push(throws ? 'spoiled' : streamId);
      if (throws) throw new Error('This event is bad.');
      return row;
    }),
  );
  await apply(events.filter(({ version }) => version === 1));
  const stops = await apply(events.filter(({ version }) => version > 1));
  expect([...stops].map(([stream, { event }]) => [stream, event.version])).toEqual([['account/a', 3]]);
  expect((await rows()).get('all').data.seen.toSorted().join('')).toBe('aabbbbcccc');
});

test('a repeat of a stream from its first event parks no other stream of its row', async () => {
  const { apply } = await newCopy(
    gathering(({ seen }, _, { id }) => {
      if (seen.length >= 8) throw new Error('The row has seen too much.');
      return { seen: [...seen, id] };
    }),
  );
  await apply(events.slice(0, 4));
  expect((await apply(events.slice(0, 8))).size).toBe(0);
});

test('a stream that touches more rows than one mark names is still reconciled, with keys that MongoDB treats specially', async () => {
  const keysAt = (version) => Array.from({ length: 150 }, (_, index) => `$row.${version}.${index}`);
  const odd = { $set: { 'a.b': {} }, '': 0, $id: null };
  const projection = gathering(
    ({ seen }) => ({ seen: [...seen, odd], $top: 1 }),
    (_, { version }) => ['all', ...keysAt(version)],
  );
  const { store, apply, rows } = await newCopy(projection);
  for (const event of events) await apply([event]);
  expect(await rows()).toEqual(plainFold(projection, [events]));
  expect(await compareRows(projection, store, replay, ['all', ...keysAt(1), ...keysAt(4)])).toEqual([]);
});
