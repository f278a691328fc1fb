import { expect, test } from '@jest/globals';
import { defineConfig, defineModule, defineProcessor, defineTopic } from 'tidemark';
import { z } from 'zod';
import { formatOrigin, parseOrigin, splitOrigin } from '../../src/consistency/origin.js';
import { TopicCheckpoints } from '../../src/projector/folding/topic-checkpoints.js';

const [left, right] = ['left', 'right'].map((name) => defineTopic({ name, format: 'text', schema: z.string() }));
const whole = (version) => ({ parts: 1n, stream: 'text/a b@1.2', epoch: 1, version });
const split = (origin, records) => Array(records).fill(parseOrigin(splitOrigin(origin, records)));

/** The stream's version after each arrival. */
function versionsAfter(origins) {
  const marks = new TopicCheckpoints(new Map());
  return origins.map((origin) => {
    marks.arrive(origin);
    return marks.writes()[0].after.version;
  });
}

test('an event is in only when the last of its records is, however unevenly it was split', () => {
  const [first, second] = split(whole(1), 2);
  expect(versionsAfter([...split(first, 3), ...split(second, 2)])).toEqual([0, 0, 0, 0, 1]);
});

test('an event that overtakes the one before it does not vouch for that', () => {
  expect(versionsAfter([whole(2), ...split(whole(1), 2)])).toEqual([0, 0, 2]);
});

test('an origin survives its header, and a malformed header gives none', () => {
  expect(parseOrigin(Buffer.from(formatOrigin(whole(3))))).toEqual(whole(3));
  for (const header of [undefined, '', '1/0 text/a@1.1', '2/3 text/a@1.1', '1/1 text@1.1']) {
    expect(parseOrigin(header)).toBeUndefined();
  }
});

test('a processor filters first, then maps or flat-maps, and copies if it has neither', () => {
  const outputs = (options) =>
    ['ab', ''].map(defineProcessor({ name: 'p', from: left, to: right, ...options }).transform);
  expect(outputs({})).toEqual([['ab'], ['']]);
  expect(outputs({ filter: Boolean, map: (text) => `${text}!` })).toEqual([['ab!'], []]);
  expect(outputs({ flatMap: (text) => [...text] })).toEqual([['a', 'b'], []]);
  expect(() => outputs({ map: String, flatMap: Array })).toThrow('The processor p has both map and flatMap. Keep one.');
});

test('processors that form a circle are refused', () => {
  const processors = [
    defineProcessor({ name: 'there', from: left, to: right }),
    defineProcessor({ name: 'back', from: right, to: left }),
  ];
  expect(() => defineConfig({ modules: [defineModule({ name: 'loop', processors })] })).toThrow('feeds itself');
});
