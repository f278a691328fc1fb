import { afterEach, expect, test } from '@jest/globals';
import { eventually, startTestApp, stream } from 'tidemark/testing';
import { dueWorkIn } from '../../src/consumer/due-work.js';
import { toRecord } from '../../src/outbox/cloud-event.js';
import { harbour, liveRows, narrowly } from '../support/harbour.js';
import { admin, publish, SLOW_MS } from '../support/ledger.js';
import { untilRead } from '../support/messaging.js';

const [old, newer] = [harbour(), harbour({ newer: true })];
const WORKERS = ['projector', 'reactor'];

let app, workers, newGateway;
afterEach(() => app?.dispose());

async function startOldCode(code = { old, newer }) {
  const env = { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' };
  app = await startTestApp({ modules: [code.old.module], roles: ['gateway', 'relay'], env });
  workers = await app.another({ roles: WORKERS });
  newGateway = await app.another({ modules: [code.newer.module], roles: ['gateway'] });
  await app.caughtUp();
  await app.send(old.ship.commands.sail('plain', { fare: { gross: 1 } }));
  await expectNets({ plain: [1] });
}

function expectNets(nets) {
  const rows = Object.fromEntries(Object.entries(nets).map(([id, own]) => [id, { nets: own }]));
  return eventually(
    async () => expect([await liveRows(app, 'fares'), await liveRows(app, 'purses')]).toEqual([rows, rows]),
    SLOW_MS,
  );
}

const dueStores = () => Promise.all(app.app.engine.dueDatabases.map((database) => dueWorkIn(database)()));
const waiting = async () => (await Promise.all((await dueStores()).map((due) => due.find().toArray()))).flat();
const untilWaiting = (count) => eventually(async () => expect(await waiting()).toHaveLength(count), 30_000);

test.each([
  ['a new optional field', { fare: { gross: 100, toll: 10 } }, 90, 'fare.toll'],
  ['a wider enum', { fare: { gross: 100 }, cargo: 'wool' }, 100, 'cargo'],
])('old code waits at an event with %s, and new code goes on unaided', async (_, voyage, net, field) => {
  await startOldCode();
  await newGateway.send(newer.ship.commands.sail('ark', voyage));
  await newGateway.send(newer.ship.commands.sail('ark', { fare: { gross: 5 } }));
  await app.send(old.ship.commands.sail('plain', { fare: { gross: 2 } }));
  await untilWaiting(2);
  await expectNets({ plain: [1, 2] });

  const { deadLetters } = await admin(app, '{ deadLetters { consumer key retrying cause } }');
  for (const consumer of ['projector.fares.1', 'reactor.paying']) {
    expect(deadLetters).toContainEqual({
      consumer,
      key: 'ship/ark',
      retrying: true,
      cause: expect.stringContaining(field),
    });
  }
  await expect(app.send(old.ship.commands.sail('ark', { fare: { gross: 7 } }))).rejects.toMatchObject({
    extensions: { code: 'UNAVAILABLE', retryable: true },
  });

  await workers.stop();
  await app.another({ modules: [newer.module], roles: WORKERS });
  await expectNets({ plain: [1, 2], ark: [net, 5] });
  await untilWaiting(0);
  // Old code cannot judge a row that new code has folded.
  expect(await admin(app, 'mutation { reconcile(repair: true) { drift } }')).toEqual({ reconcile: { drift: 0 } });
  await expectNets({ plain: [1, 2], ark: [net, 5] });
});

test('streams that are stored as parked for a wider enum go on when new code starts', async () => {
  await startOldCode();
  await newGateway.send(newer.ship.commands.sail('ark', { fare: { gross: 3 }, cargo: 'wool' }));
  await untilWaiting(2);
  for (const group of ['projector.fares.1', 'reactor.paying']) await untilRead(app, group, 'ship-events');
  await workers.stop();
  const cause = 'The data of Sailed does not fit its schema at cargo: Invalid input: expected "tea"';
  for (const due of await dueStores()) {
    await due.updateMany({}, { $set: { kind: 'stream', dueAt: null, cause } });
  }

  await app.another({ modules: [newer.module], roles: WORKERS });
  await expectNets({ plain: [1], ark: [3] });
});

test('a made-up record with an unknown field has no effect, and its stream does not wait', async () => {
  await startOldCode();
  const [event] = stream(newer.ship, 'plain', [{ type: 'Sailed', data: { fare: { gross: 100, toll: 10 } } }]);
  const time = new Date().toISOString();
  await publish(app, 'ship-events', [toRecord({ ...event, time, version: 2, data: JSON.stringify(event.data) })]);
  await untilRead(app, 'reactor.paying', 'ship-events');
  await eventually(async () => expect((await waiting()).map(({ kind }) => kind)).toEqual(['record']), 30_000);
  await app.send(old.ship.commands.sail('plain', { fare: { gross: 2 } }));
  await expectNets({ plain: [1, 2] });
});

test('a follower that declares fewer fields waits only for those that its own aggregate does not know', async () => {
  const code = { old: harbour({ follow: narrowly }), newer: harbour({ newer: true, follow: narrowly }) };
  await startOldCode(code);
  await newGateway.send(newer.ship.commands.sail('ark', { fare: { gross: 100, toll: 10 } }));
  await untilWaiting(2);
  await workers.stop();
  await app.another({ modules: [code.newer.module], roles: WORKERS });
  await expectNets({ plain: [1], ark: [100] });
});
