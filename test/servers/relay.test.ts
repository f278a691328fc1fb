import { createRequire } from 'node:module';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { Publisher } from '../../src/kafka/publisher.js';
import { toRecord } from '../../src/outbox/cloud-event.js';
import { eventsOf, loggedEventsOf } from '../../src/outbox/log-document.js';
import { card, cardsModule } from '../support/cards.js';
import { ADD, COUNTER, counter, countersModule } from '../support/counters.js';
import { logOf, range, readTopic, send, versionsIn } from '../support/inspect.js';

let app: TestApp;
let relay: TestApp;

const startRelay = (): Promise<TestApp> => app.another({ roles: ['relay'] });
const leases = () => app.app.engine.logOf('counter').database.collection<any>('leases')();
const published = async (id: string): Promise<number[]> => versionsIn(await readTopic(app, 'counter-events'), id);
const add = (id: string, amounts: number[]): Promise<string> => send(app, counter.commands.add(id, { amounts }));

beforeAll(async () => {
  app = await startTestApp({ modules: [countersModule, cardsModule], roles: ['gateway', 'projector'] });
  relay = await startRelay();
  await app.caughtUp();
});
afterAll(() => app.dispose());

test('an event comes back exactly from the log, from Kafka as a CloudEvent, and from its row', async () => {
  const body = { a: {}, n: 0, s: '', z: null, 'x.y': [[], {}], $set: { $gt: 1 }, big: 2 ** 53 - 1, text: '\0é😀' };
  const data = { owner: 'ann', colour: null, rank: null, tags: [], body };
  await send(app, card.commands.write('exact', data));
  await app.caughtUp();

  const [logged] = eventsOf((await (await logOf(app, 'card')).findOne({ stream: 'card/exact' }))!);
  expect(logged!.data).toEqual(data);
  const [record] = await readTopic(app, 'card-events');
  expect(record!.key).toBe('exact');
  expect(record!.event).toEqual({
    specversion: '1.0',
    id: 'card/exact@1.1',
    source: '/card',
    type: 'Written',
    subject: 'exact',
    time: logged!.time,
    streamversion: 1,
    dataversion: 1,
    epoch: 1,
    logicaltime: expect.stringMatching(/^[\da-f]{16}$/),
    correlationid: logged!.correlationId,
    causationid: logged!.causationId,
    authid: 'tester',
    data,
  });
  const rows = await app.app.engine.board.database.collection<any>('rows.cards.1')();
  expect((await rows.findOne({ _id: 'exact' })).data).toEqual(data);
});

test('500 events of 5 KB reach one partition in order, and so does the largest event (P4)', async () => {
  await app.data(ADD, { id: 'bulk', amounts: range(500), bytes: 5000 });
  await app.data(ADD, { id: 'bulk', amounts: [501], bytes: 524_000 });
  await app.caughtUp();
  const records = (await readTopic(app, 'counter-events')).filter(({ key }) => key === 'bulk');
  expect(versionsIn(records, 'bulk')).toEqual(range(501));
  expect(new Set(records.map(({ partition }) => partition)).size).toBe(1);
  expect((await app.data(COUNTER, { id: 'bulk' })).counter.amounts).toEqual(range(501));
});

test('one of two relays sends, and the other takes over where it stopped (P4)', async () => {
  const standby = await startRelay();
  for (const amount of range(5)) await add('handover', [amount]);
  await app.caughtUp();
  await relay.stop();
  relay = standby;
  await add('handover', [6, 7]);
  await app.caughtUp();
  expect(await published('handover')).toEqual(range(7));
});

test('the lease of a relay that died runs out, and nothing stored meanwhile is lost (P4)', async () => {
  await relay.stop();
  await (await leases()).updateOne({ _id: 'relay' }, { $set: { holder: 'dead' }, $currentDate: { renewedAt: true } });
  await add('orphan', [1, 2]);
  relay = await startRelay();
  await app.caughtUp();
  expect(await published('orphan')).toEqual([1, 2]);
});

test('a send whose reply is lost goes again, from a new producer (P4)', async () => {
  await relay.stop();
  relay = await startRelay();
  const { client } = relay.app.engine.brokers;
  const makeProducer = client.producer.bind(client);
  const producers = jest.spyOn(client, 'producer').mockImplementationOnce((options) => {
    const producer = makeProducer(options);
    return { ...producer, send: (record) => producer.send(record).then(() => Promise.reject(new Error('No reply'))) };
  });
  await add('unheard', [1, 2]);
  await app.caughtUp();
  await add('unheard', [3]);
  await app.caughtUp();
  expect(await published('unheard')).toEqual([1, 2, 1, 2, 3]);
  expect(producers).toHaveBeenCalledTimes(2);
  expect((await app.data(COUNTER, { id: 'unheard' })).counter.amounts).toEqual([1, 2, 3]);
});

test('a relay with no saved place sends all again, first copies in order, while writes go on (P4)', async () => {
  await add('placeless', [1]);
  await app.caughtUp();
  await relay.stop();
  await (await leases()).updateOne({ _id: 'relay' }, { $unset: { place: true } });
  await add('placeless', [2]);
  const starting = startRelay();
  for (const amount of range(30).slice(2)) await add('placeless', [amount]);
  relay = await starting;
  await app.caughtUp();
  expect([...new Set(await published('placeless'))]).toEqual(range(30));
  expect((await app.data(COUNTER, { id: 'placeless' })).counter.amounts).toEqual(range(30));
});

test('records that come repeated, out of order and with gaps give the fold of a gapless prefix (P5)', async () => {
  await relay.stop();
  await add('shuffled', range(6));
  const events = loggedEventsOf((await (await logOf(app, 'counter')).findOne({ stream: 'counter/shuffled' }))!);
  const publisher = new Publisher(app.app.engine.brokers);
  await publisher.send(
    'counter-events',
    [4, 2, 4, 1].map((version) => toRecord(events[version - 1]!)),
  );
  await publisher.close();
  const row = async () => (await app.data(COUNTER, { id: 'shuffled' })).counter;
  await eventually(async () => expect(await row()).toEqual({ total: 10, amounts: range(4), lastAppliedVersion: 4 }));
  relay = await startRelay();
  await app.caughtUp();
  expect(await row()).toEqual({ total: 21, amounts: range(6), lastAppliedVersion: 6 });
});

test('an idle app moves asOf on', async () => {
  for (let beat = 0; beat < 4; beat++) await expect(app.caughtUp()).resolves.toBeUndefined();
});

test('a Kafka connection on which no request waits arms no timer', () => {
  const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue');
  const queue = new RequestQueue({});
  queue.checkPendingRequests();
  const timer = queue.throttleCheckTimeoutId;
  queue.destroy();
  expect(timer).toBeNull();
});
