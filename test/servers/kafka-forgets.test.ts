import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { admin, collection, deploy, deposit, rowOf, SLOW_MS, startLedger } from '../support/ledger.js';

const TOPIC = 'account-events';

let app, brokers, projector;
beforeEach(async () => {
  app = await startLedger({}, { roles: ['gateway', 'relay'] });
  ({ brokers } = app.app.engine);
  projector = await deploy(app, {}, ['projector']);
  await app.caughtUp();
  for (const id of ['a', 'b', 'a']) await deposit(app, id, 1);
  await app.caughtUp();
});
afterEach(() => app?.dispose());

async function totals() {
  await app.caughtUp();
  const rows = [rowOf(app, 'balances', 'a'), rowOf(app, 'balances', 'b'), rowOf(app, 'owners', 'ann')];
  return (await Promise.all(rows)).map(({ total }) => total);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

test('after Kafka has dropped its records, a projector that missed some catches up, and a rebuild works', async () => {
  await projector.stop();
  const before = sum((await brokers.offsetRanges(TOPIC)).map(({ high }) => high));
  await deposit(app, 'b', 10);
  await eventually(async () =>
    expect(sum((await brokers.offsetRanges(TOPIC)).map(({ high }) => high))).toBeGreaterThan(before),
  );
  const partitions = [0, 1].map((partition) => ({ partition, offset: '-1' }));
  await brokers.withAdmin((kafka) => kafka.deleteTopicRecords({ topic: brokers.prefix + TOPIC, partitions }));
  expect(sum((await brokers.offsetRanges(TOPIC)).map(({ low, high }) => high - low))).toBe(0);

  await deploy(app, {}, ['projector']);
  expect(await totals()).toEqual([2, 11, 13]);
  await admin(
    app,
    'mutation { a: rebuild(projection: "balances") { done } b: rebuild(projection: "owners") { done } }',
  );
  const { view } = app.app.engine.board;
  await eventually(
    () => expect(['balances', 'owners'].map((name) => view.control(name).live.generation)).toEqual([2, 2]),
    SLOW_MS,
  );
  expect(await totals()).toEqual([2, 11, 13]);
});

test('a topic that is deleted under a running app loses nothing, and a rebuild works', async () => {
  await brokers.deleteTopics([TOPIC]);
  await deposit(app, 'b', 10);
  await admin(app, 'mutation { rebuild(projection: "owners") { done } }');
  await eventually(() => expect(app.app.engine.board.view.control('owners').live.generation).toBe(2), SLOW_MS);
  expect(await totals()).toEqual([2, 11, 13]);
  await deposit(app, 'a', 100);
  expect(await totals()).toEqual([102, 11, 113]);
}, 240_000);

test('asOf moves on after a topic has been made again with fewer partitions', async () => {
  const topicPartitions = [{ topic: brokers.prefix + TOPIC, count: 3 }];
  await brokers.withAdmin((kafka) => kafka.createPartitions({ topicPartitions }));
  const { view } = app.app.engine.board;
  await eventually(() => expect(view.partitionsOf('balances.1', TOPIC)).toEqual([0, 1, 2]), SLOW_MS);
  await brokers.deleteTopics([TOPIC]);
  await deposit(app, 'b', 10);
  await eventually(() => expect(view.watermark(TOPIC)).toMatchObject({ series: 1, offsets: { length: 2 } }), SLOW_MS);
  const madeAgain = Date.now();
  await eventually(() => expect(view.progress('balances.1').asOf).toBeGreaterThan(madeAgain), SLOW_MS);
  expect(await totals()).toEqual([2, 11, 13]);
}, 240_000);

test("resetting the groups' offsets to zero changes no row, not even its revision", async () => {
  await projector.stop();
  const stored = async () =>
    Promise.all(
      ['rows.balances.1', 'rows.owners.1'].map(async (name) => (await collection(app, name)).find().toArray()),
    );
  const before = await stored();
  const partitions = [0, 1].map((partition) => ({ partition, offset: '0' }));
  for (const group of ['projector.balances.1', 'projector.owners.1']) {
    const reset = { groupId: brokers.prefix + group, topic: brokers.prefix + TOPIC, partitions };
    await eventually(() => brokers.withAdmin((kafka) => kafka.setOffsets(reset)));
    expect(await brokers.committed(group, TOPIC)).toEqual([0, 0]);
  }
  await deploy(app, {}, ['projector']);
  expect(await totals()).toEqual([2, 1, 3]);
  expect(await stored()).toEqual(before);
});
