import { expect } from '@jest/globals';
import {
  command,
  defineAggregate,
  defineModule,
  defineProcessor,
  defineProjection,
  defineReaction,
  defineTopic,
} from 'tidemark';
import { eventually, startTestApp } from 'tidemark/testing';
import { z } from 'zod';
import { dueWorkIn } from '../../src/consumer/due-work.js';
import { consumerOf } from '../../src/projector/folding/parking.js';
import { generationName } from '../../src/rows/generation.js';
import { PATIENCE_MS, produce, untilRead, valuesIn } from './messaging.js';

export const GROUPS = [consumerOf(generationName('totals', 1)), 'processor.double', 'reactor.tally'];

/** A processor, a projection and a reaction on one outside topic. Until it is `mended`, a negative value is a bad record. */
export function sensors({ mended = false } = {}) {
  const reading = z.object({ sensor: z.string(), value: mended ? z.int() : z.int().nonnegative() });
  const readings = defineTopic({ name: 'readings', format: 'json', schema: reading });
  const doubled = defineTopic({ name: 'doubled', format: 'json', schema: z.int() });
  const echoes = defineTopic({ name: 'echoes', format: 'json', schema: z.int() });
  const meter = defineAggregate({
    name: 'meter',
    events: { Read: z.object({ value: z.int() }) },
    initial: () => null,
    evolve: {},
    commands: { read: command(z.object({ value: z.int() }), (_, data) => [{ type: 'Read', data }]) },
  });
  const double = defineProcessor({
    name: 'double',
    from: readings,
    to: doubled,
    filter: ({ value }) => value !== 0,
    map: ({ value }) => value * 2,
  });
  const totals = defineProjection({
    name: 'totals',
    version: 1,
    from: readings,
    initial: () => ({ total: 0 }),
    evolve: { readings: { key: ({ sensor }) => sensor, fold: ({ total }, { value }) => ({ total: total + value }) } },
  });
  const tally = defineReaction({
    name: 'tally',
    from: readings,
    publishes: [echoes],
    on: {
      async readings({ sensor, value }, { send, publish }) {
        await send(meter.commands.read(sensor, { value }));
        publish(echoes, value);
      },
    },
  });
  const parts = { aggregates: [meter], processors: [double], projections: [totals], reactions: [tally] };
  return defineModule({ name: 'sensors', ...parts });
}

/** Only a gateway. `startWorkers` adds the consumers, so that a test can stop and replace them. */
export function startSensors() {
  return startTestApp({
    modules: [sensors()],
    roles: ['gateway'],
    env: { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' },
  });
}

export function startWorkers(app, { mended = false, logger = undefined } = {}) {
  return app.another({ modules: [sensors({ mended })], roles: ['projector', 'reactor'], logger });
}

export const reading = (value) => ({ key: 'a', value: JSON.stringify({ sensor: 'a', value }) });

export const write = (app, ...values) => produce(app, 'readings', values.map(reading));

export async function totalOf({ app: { rows } }) {
  return (await (await rows.open(rows.models[0])).loadRows(['a'])).get('a')?.data.total ?? 0;
}

/** Waits until the consumers have nothing left to do, and expects each to have acted once on each of these values. */
export async function expectEffectsOf(app, values) {
  const { engine } = app.app;
  const database = engine.writeDatabase(engine.modules[0]);
  for (const group of GROUPS) await untilRead(app, group, 'readings');
  await eventually(async () => {
    expect(await (await dueWorkIn(database)()).countDocuments({ dueAt: { $ne: null } })).toBe(0);
    expect(await (await database.native()).collection('outgoing').countDocuments()).toBe(0);
    const log = await (await engine.logOf('meter').open()).documents.find({}, { sort: { first: 1 } }).toArray();
    expect({
      total: await totalOf(app),
      doubled: (await valuesIn(app, 'doubled')).map(Number),
      echoes: (await valuesIn(app, 'echoes')).map(Number),
      commands: log.flatMap(({ commits }) => commits).length,
    }).toEqual({
      total: values.reduce((sum, value) => sum + value, 0),
      doubled: values.filter((value) => value !== 0).map((value) => value * 2),
      echoes: values,
      commands: values.length,
    });
  }, PATIENCE_MS / 2);
}
