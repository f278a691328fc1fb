import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { BoardStore } from '../../src/rows/board-store.js';
import { FIRST_GENERATION } from '../../src/rows/generation.js';
import { Feed } from '../../src/rows/feed.js';
import { RowStore } from '../../src/rows/row-store.js';
import { channels } from '../../src/rows/watchers.js';
import { cardsModule, tags } from '../support/cards.js';
import { range } from '../support/inspect.js';

let app: TestApp;
let store: RowStore;

beforeAll(async () => {
  app = await startTestApp({ modules: [cardsModule], roles: ['gateway'] });
  store = new RowStore(app.app.engine.board.database, tags, FIRST_GENERATION);
  await store.create();
});
afterAll(() => app.dispose());

const row = (_id: string, version: number) => ({ _id, version, revision: `r${version}`, data: { uses: version } });
const step = (id: string, from: number) => ({ before: from ? row(id, from) : undefined, after: row(id, from + 1) });
const newMark = (_id: string) => ({ before: undefined, after: { _id, stream: _id, version: 1, keys: [] } });

test('a write made from a row that has changed since is noticed, and changes nothing (P5)', async () => {
  expect([await store.write([step('a', 0)]), await store.write([step('a', 1)])]).toEqual([true, true]);
  expect(await store.write([{ ...step('a', 1), after: row('a', 9) }])).toBe(false);
  expect(await store.write([step('a', 0)])).toBe(false);
  expect((await store.readRows(['a'])).get('a')).toEqual(row('a', 2));
});

test('a duplicate within a transaction undoes its rows and marks together (P5)', async () => {
  expect(await store.write([step('b', 0)], [newMark('card/1')])).toBe(true);
  expect(await store.write([step('c', 0), step('b', 0)], [newMark('card/2')])).toBe(false);
  expect([(await store.readRows(['c'])).size, (await store.readCheckpoints(['card/2'])).size]).toEqual([0, 0]);
});

describe('among many replacements, whose guards are checked apart,', () => {
  const many = async (prefix: string) => {
    const ids = range(100).map((n) => `${prefix}-${n}`);
    await store.write(ids.map((id) => step(id, 0)));
    const versions = async () => {
      const found = await store.readRows(ids);
      return ids.map((id) => found.get(id)?.version);
    };
    return { ids, versions, writes: ids.map((id) => ({ before: row(id, 1), after: row(id, 7) })) };
  };

  test('a row that has changed or gone is left alone, and the others are written (P5)', async () => {
    const { ids, versions, writes } = await many('apart');
    await store.write([step(ids[0], 1)]);
    await (await store.rows()).deleteOne({ _id: ids[1] });
    expect(await store.write(writes)).toBe(false);
    expect(await versions()).toEqual([2, undefined, ...Array(98).fill(7)]);
  });

  test('a row that has changed undoes a write with marks (P5)', async () => {
    const { ids, versions, writes } = await many('together');
    await store.write([step(ids[0], 1)]);
    expect(await store.write(writes, [newMark('card/many')])).toBe(false);
    expect(await versions()).toEqual([2, ...Array(99).fill(1)]);
  });

  test('a row that changes between the check and the write is left alone (P5)', async () => {
    const { ids, versions, writes } = await many('between');
    const rows = await store.rows();
    const bulkWrite = rows.bulkWrite.bind(rows);
    jest.spyOn(rows, 'bulkWrite').mockImplementationOnce(async (...args) => {
      await rows.replaceOne({ _id: ids[0] }, row(ids[0], 2));
      return bulkWrite(...args);
    });
    expect(await store.write(writes)).toBe(false);
    expect(await versions()).toEqual([2, ...Array(99).fill(7)]);
  });
});

test('the feed carries a collection from its first watcher on, and lets go of it a while after its last', async () => {
  const { feed } = app.app.rows;
  const heard = [];
  expect(feed.watchers.followed()).toEqual([]);
  for (const [round, id] of ['early', 'late'].entries()) {
    const stop = feed.watchers.watch(tags, channels.row(id), (document) => document && heard.push(document._id));
    // Written while the change stream is being opened anew.
    await store.write([step(id, 0)]);
    await eventually(() => expect(heard).toContain(id));
    feed.watchers.forgetUnwatched(performance.now() + 100_000);
    expect(feed.watchers.followed()).toEqual(['rows.tags.1']);
    stop();
    await feed.board.publishWatermark({ topic: 'any', tick: '', at: round + 1, series: 0, offsets: [] });
    await eventually(() => expect(feed.board.view.watermark('any').at).toBe(round + 1));
    feed.watchers.forgetUnwatched(performance.now() + 200_000);
    expect(feed.watchers.followed()).toEqual([]);
  }
});

test('reads in a snapshot do not see a write between them', async () => {
  await store.write([step('d', 0)]);
  await store.database.snapshot(async (session) => {
    await store.readRows(['d'], session);
    await store.write([step('d', 1)]);
    expect((await store.readRows(['d'], session)).get('d')).toEqual(row('d', 1));
  });
});

test('a feed misses no change between its first read and the opening of its change stream', async () => {
  const { readCluster, logger } = app.app.engine;
  const board = new BoardStore(readCluster.database('tidemark_gap'));
  const native = await board.database.native();
  const feed = new Feed(board, logger);
  const reset = jest.spyOn(board.view, 'reset');
  jest.spyOn(board.database, 'native').mockImplementation(async () => {
    if (reset.mock.calls.length > 0) {
      await board.publishWatermark({ topic: 'late', tick: '', at: 1, series: 0, offsets: [] });
      // So that the announcement is not the last write, which a change stream may repeat.
      await native.collection('elsewhere').insertOne({});
    }
    return native;
  });
  const stop = new AbortController();
  const running = feed.run(stop.signal);
  try {
    await eventually(() => expect(board.view.watermark('late')).toBeDefined());
  } finally {
    stop.abort();
    await running;
  }
});
