import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import {
  addShare,
  formatOrigin,
  NO_SHARE,
  parseOrigin,
  splitOrigin,
  WHOLE_SHARE,
} from '../../src/consistency/origin.js';
import { TopicCheckpoints } from '../../src/projector/folding/topic-checkpoints.js';

const STREAM = 'order/a';
const SEEDED = { seed: 4177, numRuns: 200 };

const whole = (version) => ({ parts: 1n, stream: STREAM, epoch: 1, version });

/** What processors make of one record: a list of the records that it becomes, or null where it reaches the topic. */
const fanOut = (depth) =>
  depth === 0
    ? fc.constant(null)
    : fc.oneof(fc.constant(null), fc.array(fanOut(depth - 1), { minLength: 1, maxLength: 5 }));

/** The origins that reach the topic, having gone through a header at each step. */
const arrivalsOf = (origin, made) =>
  made === null ? [origin] : made.flatMap((next) => arrivalsOf(parseOrigin(splitOrigin(origin, made.length)), next));

const shuffled = (items) => fc.shuffledSubarray(items, { minLength: items.length });

/** Applies one batch to the stored marks, and returns the stream's. */
function store(stored, origins) {
  const marks = new TopicCheckpoints(stored);
  for (const origin of origins) marks.arrive(origin);
  for (const { after } of marks.writes()) stored.set(after._id, after);
  return stored.get(STREAM);
}

test("an event's shares make a whole with the last of its records and no sooner, however it was split", async () => {
  const arrivals = fanOut(4).chain((made) => shuffled(arrivalsOf(whole(1), made)));
  const property = fc.property(arrivals, (origins) => {
    let sum = NO_SHARE;
    const sums = origins.map(({ parts }) => (sum = addShare(sum, parts)));
    expect(sums.indexOf(WHOLE_SHARE)).toBe(origins.length - 1);
  });
  await fc.assert(property, SEEDED);
});

test("in any order and batches, a stream's mark stands just before its first event that still lacks a record", async () => {
  const histories = fc.array(fanOut(3), { minLength: 1, maxLength: 6 }).chain((events) =>
    fc.record({
      head: fc.constant(events.length),
      origins: shuffled(events.flatMap((made, index) => arrivalsOf(whole(index + 1), made))),
      size: fc.integer({ min: 1, max: 8 }),
    }),
  );
  const property = fc.property(histories, ({ head, origins, size }) => {
    const stored = new Map();
    for (let start = 0; start < origins.length; start += size) {
      const lacking = origins.slice(start + size).map(({ version }) => version);
      expect(store(stored, origins.slice(start, start + size)).version).toBe(Math.min(head + 1, ...lacking) - 1);
    }
    expect(stored.get(STREAM).shares).toEqual({});
  });
  await fc.assert(property, SEEDED);
});

test('a share of an event that is already whole, or too far ahead to track, changes nothing', () => {
  const stored = new Map();
  const mark = store(stored, [whole(1)]);
  expect(store(stored, [whole(1), whole(102)])).toBe(mark);
  expect(store(stored, [whole(101)])).toMatchObject({ version: 1, shares: { 101: WHOLE_SHARE } });
});

test('a batch leaves the mark that it read as it was, since that guards its write', () => {
  const half = { ...whole(1), parts: 2n };
  const stored = new Map();
  store(stored, [half]);
  const marks = new TopicCheckpoints(stored);
  marks.arrive(half);
  const [{ before, after }] = marks.writes();
  expect([before.version, before.shares, before.writes]).toEqual([0, { 1: '1/2' }, 1]);
  expect([after.version, after.shares, after.writes]).toEqual([1, {}, 2]);
});

test('an origin comes back exactly from its header, with any id and more parts than a number can count', async () => {
  const origins = fc.record({
    parts: fc.bigInt({ min: 1n, max: 10n ** 30n }),
    stream: fc.string({ unit: fc.constantFrom(...'a1/@. é'), minLength: 1 }).map((id) => `order/${id}`),
    epoch: fc.integer({ min: 1, max: 1000 }),
    version: fc.integer({ min: 1 }),
  });
  const property = fc.property(origins, (origin) => {
    expect(parseOrigin(Buffer.from(formatOrigin(origin)))).toEqual(origin);
  });
  await fc.assert(property, SEEDED);
});

test.each([undefined, '', '1/0 order/a@1.1', '2/3 order/a@1.1', '1/2 order@1.1', '1/2 order/a@1'])(
  'the header %p gives no origin',
  (header) => expect(parseOrigin(header)).toBeUndefined(),
);
