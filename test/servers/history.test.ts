import { afterEach, beforeEach, expect, test } from '@jest/globals';
import mongoose from 'mongoose';
import { eventSource } from '../../src/consumer/event-source.js';
import { deploy, deposit, rowOf, startLedger } from '../support/ledger.js';

const ids = (count) => Array.from({ length: count }, (_, index) => `s${index}`);

let app, log, documents;
beforeEach(async () => {
  app = await startLedger({}, { roles: ['gateway'] });
  log = app.app.engine.logOf('account');
  ({ documents } = await log.open());
});
afterEach(() => app?.dispose());

async function read(cursor = undefined, onPage = async () => {}) {
  const pages = [];
  for await (const page of eventSource('account', log).history.read(cursor)) {
    pages.push({ cursor: page.cursor, streams: [...page.batches(100)].flat().map(({ streamId }) => streamId) });
    await onPage();
  }
  return pages;
}

test('history holds all that was stored before it was begun, goes on from a cursor, and ends under constant writes', async () => {
  expect(await read()).toEqual([]);
  await Promise.all(ids(2100).map((id) => deposit(app, id, 1)));
  const pages = await read(undefined, () => deposit(app, 'late', 1));
  expect(pages.flatMap(({ streams }) => streams).toSorted()).toEqual(ids(2100).toSorted());
  const rest = await read(pages[1].cursor);
  expect(rest.flatMap(({ streams }) => streams)).toEqual([...pages[2].streams, 'late', 'late', 'late']);
});

test("history leaves out the module's other aggregates, also one whose name begins alike", async () => {
  await deposit(app, 'a', 1);
  const stored = await documents.findOne({}, { projection: { _id: 0 } });
  await documents.insertOne({ ...stored, stream: 'accountant/b' });
  expect((await read()).flatMap(({ streams }) => streams)).toEqual(['a']);
});

test("rows are right although a primary's clock has stepped back between a stream's commits", async () => {
  await deposit(app, 'a', 1);
  await Promise.all(ids(1500).map((id) => deposit(app, id, 1)));
  await deposit(app, 'a', 10);
  const second = await documents.findOneAndDelete({ stream: 'account/a', first: 2 });
  await documents.insertOne({ ...second, _id: mongoose.mongo.ObjectId.createFromTime(1) });
  await deploy(app, {}, ['relay', 'projector']);
  await app.caughtUp();
  expect(await rowOf(app, 'balances', 'a')).toMatchObject({ total: 11, lastAppliedVersion: 2 });
  expect(await rowOf(app, 'owners', 'ann')).toMatchObject({ total: 1511, lastAppliedVersion: 1502 });
});
