import { expect, test } from '@jest/globals';
import { defineEvents, versioned } from 'tidemark';
import { checkProjection, givenStreams, simulate, stream } from 'tidemark/testing';
import { z } from 'zod';
import { NewerEventError, readEvent } from '../../src/domain/read-event.js';
import { harbour, narrowly } from '../support/harbour.js';

const leg = z.object({ port: z.string() });
const sailed = z.object({
  legs: z.array(leg).max(2).default([]),
  cargo: z.enum(['tea', 'salt']).optional(),
  crew: z.record(z.string(), leg).optional(),
  pilot: z.union([z.string(), leg]).optional(),
  log: z.looseObject({}).optional(),
});

function read(data, schema = sailed) {
  const ship = defineEvents('ship', { Sailed: schema });
  return readEvent(ship, stream(ship, 's', [{ type: 'Sailed', dataversion: 1, data }])[0]).data;
}

const oslo = { port: 'Oslo' };
test.each([
  ['the field toll of Sailed', { toll: 10 }],
  ['the field toll of Sailed', { toll: null }],
  ['the field constructor of Sailed', { constructor: 'Aker' }],
  ['the field legs[1].toll of Sailed', { legs: [oslo, { ...oslo, toll: 10 }] }],
  ['the field crew.ann.rank of Sailed', { crew: { ann: { ...oslo, rank: 1 } } }],
  ['the field pilot.fee of Sailed', { pilot: { ...oslo, fee: 1 } }],
  ['the stored data at cargo', { cargo: 'wool' }],
  ['the stored data at pilot', { pilot: 7 }],
  ['the stored data at legs', { legs: [oslo, oslo, oslo] }],
])('an event waits for newer code, naming %s', (cause, data) => {
  expect(() => read(data)).toThrow(NewerEventError);
  expect(() => read(data)).toThrow(cause);
});

test('defaults, and fields that the schema keeps without naming them, are read whole', () => {
  expect(read({ log: { wind: 5 } })).toEqual({ legs: [], log: { wind: 5 } });
});

test('an upcaster may leave a field behind, and one that gives the wrong shape is a fault and no wait', () => {
  const renamed = (upcast) => versioned(leg).next(z.object({ harbour: z.string() }), upcast);
  const keeping = renamed((data) => ({ ...data, harbour: data.port }));
  expect(read(oslo, keeping)).toEqual({ harbour: 'Oslo' });
  expect(() => read({ ...oslo, toll: 1 }, keeping)).toThrow(NewerEventError);
  const idle = renamed((data) => data);
  expect(() => read(oslo, idle)).toThrow('The upcast of Sailed does not fit dataversion 2 at harbour');
  expect(() => read(oslo, idle)).not.toThrow(NewerEventError);
});

test('the test kit runs a follower that declares fewer fields than its aggregate', async () => {
  const { ship, purse, fares, module } = harbour({ follow: narrowly });
  const streams = [stream(ship, 'ark', [{ type: 'Sailed', data: { fare: { gross: 4 } } }])];
  givenStreams(fares, streams).thenRow('ark', { nets: [4] });
  await checkProjection(fares, streams, { runs: 5 });
  const app = await simulate({ modules: [module] });
  await app.send(ship.commands.sail('ark', { fare: { gross: 4 } })).finally(() => app.close());
  app.rows(fares).thenRow('ark', { nets: [4] });
  expect(app.events(purse, 'ark')).toMatchObject([{ data: { net: 4 } }]);
});
