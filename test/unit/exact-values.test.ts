import { createServer } from 'node:http';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import {
  command,
  defineAggregate,
  defineModule,
  defineProvider,
  defineReaction,
  defineTopic,
  postJson,
} from 'tidemark';
import { given, simulate } from 'tidemark/testing';
import { z } from 'zod';
import { decodeValue, encodeValue } from '../../src/model/topic.js';

const HALF = '🐝'.slice(0, 1);

const note = z.object({ lines: z.array(z.string()), extra: z.unknown().optional() });
const hive = defineAggregate({
  name: 'hive',
  events: { Noted: note },
  initial: () => ({ lines: 0 }),
  evolve: { Noted: (state, { lines }) => ({ lines: state.lines + lines.length }) },
  commands: {
    note: command(note, (_, data) => [{ type: 'Noted', data }]),
    label: command(z.object({ text: z.string() }), (_, { text }) => [{ type: 'Noted', data: { lines: [text] } }]),
    count: command(z.object({}), ({ lines }) => [{ type: 'Noted', data: { lines: [], extra: lines } }]),
  },
});

test('half of an emoji is refused as bad input, by its field, and a whole one is stored', () => {
  given(hive)
    .when(hive.commands.note('h', { lines: ['🐝', HALF] }))
    .thenRefused({ code: 'BAD_USER_INPUT', field: 'lines[1]' });
  given(hive)
    .when(hive.commands.label('h', { text: HALF }))
    .thenRefused({ code: 'BAD_USER_INPUT', field: 'text' });
  given(hive)
    .when(hive.commands.note('h', { lines: ['🐝'] }))
    .thenEvents([{ type: 'Noted', data: { lines: ['🐝'] } }]);
});

test('a stored event with half of an emoji still opens', () => {
  given(hive, [{ type: 'Noted', dataversion: 1, data: { lines: [HALF] } }])
    .when(hive.commands.count('h', {}))
    .thenEvents([{ type: 'Noted', data: { lines: [], extra: 1 } }]);
});

test.each([
  ['NaN at extra.weight', { weight: NaN }],
  ['undefined at extra[0]', [undefined]],
  ['an instance of Date at extra', new Date(0)],
  ['an instance of Map at extra', new Map([[1, 2]])],
  ['a function at extra.toJSON', { toJSON: () => 1 }],
])('an event with %s is refused', (found, extra) => {
  const noting = () => given(hive).when(hive.commands.note('h', { lines: [], extra }));
  expect(() => noting().thenEvents([])).toThrow(`Expected the data of Noted to be plain JSON; it holds ${found}.`);
});

const scale = (weight) => defineTopic({ name: 'scale', format: 'json', schema: z.object({ weight }) });
const read = (weight, text) => decodeValue(scale(weight), Buffer.from(text));

test.each(['9007199254740993', '-9007199254740993', '90071992547409.93', '0.1234567890123456789', '1e-400', '1e400'])(
  '%s on a topic is refused by name, unless the schema ignores it or takes it as text',
  (number) => {
    for (const schema of [z.number(), z.unknown(), z.number().nullable()]) {
      expect(() => read(schema, `{"weight":${number}}`)).toThrow(
        `The value does not fit the topic scale at weight: a JavaScript number cannot hold ${number} exactly`,
      );
    }
    expect(read(z.number(), `{"id":${number},"weight":2}`)).toEqual({ weight: 2 });
    expect(read(z.coerce.string(), `{"weight":${number}}`)).toEqual({ weight: number });
    expect(read(z.string(), `{"weight":"\\"${number}"}`)).toEqual({ weight: `"${number}` });
  },
);

test('every number that JavaScript holds is read, however it is written', async () => {
  for (const text of ['9007199254740992', '1.50000000000000000000', '1000000000000000000000', '0.0E-400', '15E+100']) {
    expect(read(z.number(), `{"weight":${text}}`)).toEqual({ weight: Number(text) });
  }
  const numbers = fc.double({ noNaN: true, noDefaultInfinity: true });
  const property = fc.property(numbers, (weight) => read(z.number(), JSON.stringify({ weight })).weight === weight);
  await fc.assert(property, { seed: 3, numRuns: 2000 });
});

test('a value is written to a topic only if its readers get it back', () => {
  const write = (schema, weight) => () => encodeValue(scale(schema), { weight });
  expect(write(z.unknown(), [NaN])).toThrow('would not arrive as it is: JSON would change it at weight[0].');
  expect(write(z.unknown(), new Set([1]))).toThrow('JSON would change it at weight.');
  expect(write(z.date(), new Date(0))).toThrow('JSON cannot hold an instance of Date at weight.');
  expect(write(z.coerce.date(), new Date(0))()).toBe('{"weight":"1970-01-01T00:00:00.000Z"}');
  const text = defineTopic({ name: 'buzz', format: 'text', schema: z.string() });
  expect(() => encodeValue(text, HALF)).toThrow('UTF-8 cannot hold half of a surrogate pair.');
});

test('records of a topic do not share a default', () => {
  const schema = z.object({ grams: z.array(z.int()) }).default({ grams: [] });
  read(schema, '{}').weight.grams.push(1);
  expect(read(schema, '{}')).toEqual({ weight: { grams: [] } });
});

test('a number that would change on its way to or from a provider is final', async () => {
  const server = createServer((_, response) => response.end('{"jar":9007199254740993,"grams":340}'));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const request = { url: `http://127.0.0.1:${server.address().port}`, key: 'k', signal: new AbortController().signal };
  const post = (body, fields) => postJson('/jars', body, z.object(fields))(request);
  try {
    expect(await post({}, { grams: z.number() })).toEqual({ grams: 340 });
    await expect(post({}, { jar: z.number() })).rejects.toMatchObject({
      name: 'FinalError',
      message: expect.stringContaining('at jar: a JavaScript number cannot hold 9007199254740993 exactly'),
    });
    await expect(post({ grams: NaN }, {})).rejects.toThrow('The body of POST /jars holds NaN at grams.');
  } finally {
    server.close();
    server.closeAllConnections();
  }
});

const weather = defineProvider({ name: 'weather', setting: 'WEATHER_URL', standIn: {} });
test.each([
  [
    'The input of the timer later cannot be stored: JSON would change it at extra.',
    ({ setTimer }) => setTimer('later', 1000, hive.commands.note('h', { lines: [], extra: NaN })),
  ],
  [
    'The answer of the provider weather cannot be stored: JSON would change it at dawn.',
    ({ call }) => call(weather, () => Promise.resolve({ dawn: new Date(0) })),
  ],
])('a reaction is parked with: %s', async (cause, handler) => {
  const reaction = defineReaction({ name: 'tend', from: hive, on: { Noted: (_, effects) => handler(effects) } });
  const parts = { aggregates: [hive], reactions: [reaction], providers: [weather] };
  const app = await simulate({ modules: [defineModule({ name: 'apiary', ...parts })] });
  await expect(app.send(hive.commands.count('h', {})).finally(() => app.close())).rejects.toThrow(cause);
});
