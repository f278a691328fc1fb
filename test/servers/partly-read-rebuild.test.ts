import { afterEach, expect, test } from '@jest/globals';
import { eventually, startTestApp } from 'tidemark/testing';
import { harbour, liveRows } from '../support/harbour.js';
import { admin, collection, SLOW_MS } from '../support/ledger.js';

const [old, newer] = [harbour(), harbour({ newer: true })];

let app;
afterEach(() => app?.dispose());

const soon = (check) => eventually(check, SLOW_MS);
const liveGeneration = async () => (await app.app.engine.board.readControl('fares')).live.generation;
const startProjector = ({ module }) => app.another({ modules: [module], roles: ['projector'] });

async function rebuiltNets() {
  const rows = await (await collection(app, 'rows.fares.2')).find().toArray();
  return Object.fromEntries(rows.map(({ _id, data }) => [_id, data.nets]));
}

test(
  'a rebuild waits at an event that its code reads only in part, and new code finishes it unaided',
  async () => {
    const env = { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' };
    app = await startTestApp({ modules: [newer.module], roles: ['gateway', 'relay'], env });
    const first = await startProjector(newer);
    for (const fare of [{ gross: 3 }, { gross: 100, toll: 10 }, { gross: 5 }]) {
      await app.send(newer.ship.commands.sail('ark', { fare }));
    }
    await app.send(newer.ship.commands.sail('plain', { fare: { gross: 1 } }));
    const whole = { ark: { nets: [3, 90, 5] }, plain: { nets: [1] } };
    await soon(async () => expect(await liveRows(app, 'fares')).toEqual(whole));
    await first.stop();

    const rolledBack = await startProjector(old);
    await admin(app, 'mutation { rebuild(projection: "fares") { generation } }');
    await soon(async () => {
      expect((await admin(app, '{ deadLetters { consumer key version retrying cause } }')).deadLetters).toEqual([
        {
          consumer: 'projector.fares.2',
          key: 'ship/ark',
          version: 2,
          retrying: true,
          cause: expect.stringContaining('fare.toll'),
        },
      ]);
    });
    // Once the new generation has caught up in all else, only the waiting stream keeps it from going live.
    await soon(() => expect(app.app.engine.board.view.progress('fares.2').asOf).not.toBeNull());
    expect(await rebuiltNets()).toEqual({ ark: [3], plain: [1] });
    const { status } = await admin(app, '{ status { projections { name rebuild { blockedBy } } } }');
    expect(status.projections).toContainEqual({ name: 'fares', rebuild: { blockedBy: 'ship/ark' } });
    expect([await liveGeneration(), await liveRows(app, 'fares')]).toEqual([1, whole]);

    await rolledBack.stop();
    await startProjector(newer);
    await soon(async () => expect(await liveGeneration()).toBe(2));
    expect(await liveRows(app, 'fares')).toEqual(whole);
    expect(await admin(app, '{ deadLetters { key } }')).toEqual({ deadLetters: [] });
  },
  3 * SLOW_MS,
);
