import { afterAll, beforeAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { defineProjection } from 'tidemark';
import { runsOf } from '../../src/consumer/runs.js';
import { eventsOf } from '../../src/outbox/log-document.js';
import { replayFrom } from '../../src/outbox/replay.js';
import { applyRuns } from '../../src/projector/folding/apply-runs.js';
import { applyTogether } from '../../src/projector/folding/apply-together.js';
import { compareRows } from '../../src/projector/reconciling/compare-rows.js';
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
  const stored = [];
  /** Each page has the given batches, and counts as so many entries. */
  const together = (pages, entries = 1, writable = () => Promise.resolve()) =>
    applyTogether(
      { projection, store, replay, writable },
      pages.map((batches, index) => ({ batches: () => batches, cursor: index, entries })),
      async (stretch) => void stored.push(stretch),
    );
  return { store, apply, together, stored, rows };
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
    const property = fc.property(plans, async (consumers) => {
      await Promise.all([(await store.rows()).deleteMany({}), (await store.checkpoints()).deleteMany({})]);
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
  const marks = await store.checkpoints();
  async function* findLate(...query) {
    await apply(events);
    yield* marks.find(...query);
  }
  const late = Object.assign(Object.create(store), { checkpoints: () => Promise.resolve({ find: findLate }) });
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

const inGroupsOf = (size, items) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

test.each([balances, owners])(
  'history in pages and batches of any size gives a plain fold of $name',
  async (projection) => {
    for (const [size, entries] of [
      [1, 25_000],
      [3, 50_000],
      [5, 1],
      [12, 1],
    ]) {
      const { store, together, stored, rows } = await newCopy(projection);
      const pages = inGroupsOf(2, inGroupsOf(size, events));
      const expected = plainFold(projection, [events]);
      expect(await together(pages, entries)).toBe(true);
      expect(await rows()).toEqual(expected);
      expect(await compareRows(projection, store, replay, [...expected.keys()])).toEqual([]);
      expect(stored.at(-1).cursor).toBe(pages.length - 1);
      expect(stored.reduce((sum, stretch) => sum + stretch.entries, 0)).toBe(pages.length * entries);
    }
  },
);

test('a draft that is being written takes in nothing that a fold does to the next', async () => {
  let foldedAll;
  const allFolded = new Promise((resolve) => (foldedAll = resolve));
  const { together, stored, rows } = await newCopy(
    gathering((row, _, { id }) => {
      if (row.seen.push(id) === 12) foldedAll();
      return row;
    }),
  );
  const writes = [() => allFolded, crash];
  expect(await together([[events.slice(0, 6)], [events.slice(6)]], 50_000, () => writes.shift()())).toBe(false);
  expect((await rows()).get('all').data.seen).toEqual(events.slice(0, 6).map(({ id }) => id));
  expect(stored).toEqual([{ cursor: 0, entries: 50_000 }]);
});

test('a row that history moves out of a list says so, however many batches touch it afterwards', async () => {
  const { store, apply, together } = await newCopy(
    defineProjection({
      name: 'moving',
      version: 1,
      from: account,
      initial: () => ({ stage: '' }),
      evolve: { Deposited: (_row, _data, { version }) => ({ stage: version === 1 ? 'new' : 'old' }) },
      lists: { all: { filters: ['stage'] } },
    }),
  );
  await apply(events.slice(0, 1));
  expect(await together([inGroupsOf(1, events.slice(1, 4))])).toBe(true);
  expect((await store.readRows(['a'])).get('a')).toMatchObject({ version: 4, left: { stage: 'new' } });
});

test('history is not folded together, and nothing is written, if a later batch is in already', async () => {
  const { apply, together, rows } = await newCopy(owners);
  await apply(events.slice(8, 10));
  const before = await rows();
  expect(await together([[events.slice(0, 6), events.slice(6)]])).toBe(false);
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
  expect(await together([[events.slice(0, 6), events.slice(6)]])).toBe(false);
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
