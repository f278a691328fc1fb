import { afterEach, expect, test } from '@jest/globals';
import { defineModule, defineReaction, defineTopic } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { z } from 'zod';
import { counter } from '../support/counters.js';
import { brokersOf, produce, untilRead } from '../support/messaging.js';
import { drained, groupOf } from '../support/reactors.js';
import { withClockOffBy } from '../support/wrong-clock.js';

const SKEW_MS = 15 * 60_000;
const alarms = defineTopic({ name: 'alarms', format: 'text', schema: z.string() });

let app: TestApp;
let heard: Set<string>;
afterEach(() => app.dispose());

const listener = defineReaction({
  name: 'listener',
  from: [counter, alarms],
  on: { Added: (_, __, { streamId }) => heard.add(streamId), alarms: (text) => heard.add(text) },
});
const before = [defineModule({ name: 'watch', aggregates: [counter] })];
const after = [defineModule({ name: 'watch', aggregates: [counter], reactions: [listener] })];

async function start(): Promise<void> {
  heard = new Set();
  app = await startTestApp({ modules: before, env: { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' } });
}

const write = (id: string, skewMs: number) =>
  withClockOffBy(skewMs, () => app.send(counter.commands.add(id, { amounts: [1] })));
const sound = (text: string, skewMs: number) =>
  produce(app, 'alarms', [{ value: text, timestamp: String(Date.now() + skewMs) }]);

async function expectHeard(...expected: string[]): Promise<void> {
  await eventually(() => expect([...heard]).toEqual(expect.arrayContaining(expected)));
  await drained(app, 'listener', 'counter-events');
  await untilRead(app, groupOf('listener'), 'alarms');
  expect([...heard].sort()).toEqual(expected.sort());
}

test.each([0, SKEW_MS, -SKEW_MS])(
  'a reaction that is deployed under a clock %d ms off gets just what follows, whatever clocks date that',
  async (skewMs) => {
    await start();
    await write('old, fast', SKEW_MS);
    await sound('old alarm, fast', SKEW_MS);
    await withClockOffBy(skewMs, () => app.another({ modules: after, roles: ['gateway'] }));
    await write('from the log, slow', -SKEW_MS);
    await sound('alarm, slow', -SKEW_MS);

    await app.another({ modules: after, roles: ['reactor'] });
    await expectHeard('from the log, slow', 'alarm, slow');
    await write('from Kafka, slow', -SKEW_MS);
    await expectHeard('from the log, slow', 'alarm, slow', 'from Kafka, slow');
  },
);

test('a topic that was made again since the deployment is read from its start', async () => {
  await start();
  await sound('old', 0);
  await app.another({ modules: after, roles: ['gateway'] });
  await brokersOf(app).deleteTopics(['alarms']);
  await eventually(async () => expect(await brokersOf(app).topics()).not.toContain('alarms'));
  await sound('first', -SKEW_MS);
  await sound('second', -SKEW_MS);
  await app.another({ modules: after, roles: ['reactor'] });
  await expectHeard('first', 'second');
});
