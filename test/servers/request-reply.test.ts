import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineModule, defineRequest, rejected, respondTo } from 'tidemark';
import { eventually, startTestApp } from 'tidemark/testing';
import { z } from 'zod';
import { brokersOf, produce, recordsIn, untilRead } from '../support/messaging.js';

const shapes = { request: z.object({ say: z.string() }), reply: z.object({ said: z.string() }) };
const echo = defineRequest({ topic: 'echo-requests', ...shapes, timeoutMs: 100_000 });
/** The tests answer these themselves, as a service in another language would. */
const foreign = defineRequest({ topic: 'foreign-requests', ...shapes, timeoutMs: 100_000 });

const heard = [];
const signals = [];
const responder = respondTo(echo, ({ say }, { signal }) => {
  heard.push(say);
  if (say === 'refuse') throw rejected('NOT_TODAY', 'Come back tomorrow.');
  if (say === 'crash') throw new Error('A secret.');
  if (say === 'nonsense') return { said: 7 };
  if (say === 'hang') return new Promise(() => signals.push(signal));
  return { said: say };
});

let app, ask;
beforeAll(async () => {
  const modules = [defineModule({ name: 'echo', responders: [responder] })];
  app = await startTestApp({ modules, roles: ['reactor'], env: { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '3' } });
  ({ ask } = app.app.engine.requester);
  await brokersOf(app).ensureTopic('their-replies');
  await ask(echo, { say: 'hello' });
});
afterAll(() => app.dispose());

const foreignRequest = (say) =>
  eventually(async () => {
    const found = (await recordsIn(app, 'foreign-requests')).find(({ value }) => JSON.parse(value).say === say);
    expect(found).toBeDefined();
    return found;
  });

function replyTo({ headers: { kafka_correlationId, kafka_replyPartition } }, said) {
  const partition = kafka_replyPartition.readInt32BE();
  return { partition, value: JSON.stringify({ said }), headers: { kafka_correlationId } };
}

function requestFor(say, headers = {}) {
  const kafka_replyTopic = `${brokersOf(app).prefix}their-replies`;
  return { value: JSON.stringify({ say }), headers: { kafka_correlationId: say, kafka_replyTopic, ...headers } };
}

test("a responder's refusal comes back as the same error", async () => {
  await expect(ask(echo, { say: 'refuse' })).rejects.toMatchObject({
    message: 'Come back tomorrow.',
    extensions: { code: 'REJECTED', reason: 'NOT_TODAY', retryable: false },
  });
});

test.each(['crash', 'nonsense'])("a responder's %s comes back as an error that gives nothing away", async (say) => {
  await expect(ask(echo, { say })).rejects.toMatchObject({ message: 'The responder failed.' });
});

test('a question that does not fit its schema is refused before it is sent', async () => {
  await expect(ask(echo, { say: 7 })).rejects.toMatchObject({ extensions: { code: 'BAD_USER_INPUT', field: 'say' } });
});

test('no answer in time is a retryable UNAVAILABLE, and late and repeated replies are dropped', async () => {
  await expect(ask({ ...foreign, timeoutMs: 200 }, { say: 'late' })).rejects.toMatchObject({
    extensions: { code: 'UNAVAILABLE', retryable: true },
  });
  const [first, second] = [ask(foreign, { say: 'first' }), ask(foreign, { say: 'second' })];
  const [late, one, two] = await Promise.all(['late', 'first', 'second'].map(foreignRequest));
  await produce(app, 'replies', [replyTo(late, 'late'), replyTo(one, '1'), replyTo(one, 'again'), replyTo(two, '2')]);

  expect([(await first).reply, (await second).reply]).toEqual([{ said: '1' }, { said: '2' }]);
  expect(app.app.engine.requester.waiting.size).toBe(0);
  expect(String(one.headers.kafka_replyTopic)).toBe(`${brokersOf(app).prefix}replies`);
  expect(one.headers.kafka_replyPartition).toHaveLength(4);
});

test("a request with Spring's headers is answered in its topic and partition, with its correlation id's bytes", async () => {
  const kafka_correlationId = Buffer.from('ff00c328a0a1e28228f0908cbc80fe01', 'hex');
  const kafka_replyPartition = Buffer.from([0, 0, 0, 2]);
  await produce(app, 'echo-requests', [requestFor('spring', { kafka_correlationId, kafka_replyPartition })]);
  await untilRead(app, 'responder.echo-requests', 'echo-requests');

  const reply = (await recordsIn(app, 'their-replies')).find(({ value }) => String(value) === '{"said":"spring"}');
  expect([reply.partition, reply.headers.kafka_correlationId]).toEqual([2, kafka_correlationId]);
});

test('a request past its deadline is not worked on', async () => {
  // Deadlines go by MongoDB's clock, which a process knows only to within a round trip.
  const deadline = String(app.app.engine.board.clock.earliest() - 1);
  await produce(app, 'echo-requests', [requestFor('expired', { 'tidemark-deadline': deadline })]);
  await untilRead(app, 'responder.echo-requests', 'echo-requests');
  expect(heard).not.toContain('expired');
});

test('a responder that hangs holds up no other request, and is told when the deadline passes', async () => {
  // A loaded machine may not get a request there in time, and then it is sent again.
  await eventually(async () => {
    await ask({ ...echo, timeoutMs: 1000 }, { say: 'hang' }).catch(() => undefined);
    expect(signals).not.toEqual([]);
  });
  expect((await ask(echo, { say: 'next' })).reply).toEqual({ said: 'next' });
  await untilRead(app, 'responder.echo-requests', 'echo-requests');
  expect(signals.filter(({ aborted }) => !aborted)).toEqual([]);
});

test('requests that cannot be answered hold up no others and create no topic', async () => {
  await produce(app, 'echo-requests', [
    { value: '{"say":"no headers"}' },
    requestFor('no topic', { kafka_replyTopic: `${brokersOf(app).prefix}nowhere` }),
    requestFor('no partition', { kafka_replyPartition: Buffer.from([0, 0, 0, 99]) }),
  ]);
  expect((await ask(echo, { say: 'still here' })).reply).toEqual({ said: 'still here' });
  await untilRead(app, 'responder.echo-requests', 'echo-requests');
  expect(await brokersOf(app).topics()).not.toContain('nowhere');
  expect((await recordsIn(app, 'dead-letters')).map(({ value }) => String(value))).toEqual(['{"say":"no headers"}']);
});
