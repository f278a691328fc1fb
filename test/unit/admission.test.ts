import { expect, test } from '@jest/globals';
import { Admission } from '../../src/gateway/admission.js';
import { Capacity } from '../../src/gateway/capacity.js';

const MIB = 1024 * 1024;
const roomy = () => new Admission({ perCaller: 0, requests: 5000, subscriptions: 50_000 });

test('requests are refused past 256 MiB of bodies under way, until one is answered', () => {
  const admission = roomy();
  const releases = Array.from({ length: 128 }, () => admission.admit('ann', 2 * MIB));
  expect(() => admission.admit('bob', 1)).toThrow('The gateway is at its capacity.');
  releases[0]();
  admission.admit('bob', 2 * MIB);
  expect(admission.requests).toBe(128);
});

test('a caller has at most 10,000 subscriptions, which leaves room for others', () => {
  const admission = roomy();
  const ends = Array.from({ length: 10_000 }, () => admission.subscribe('ann'));
  expect(() => admission.subscribe('ann')).toThrow('The limit is 10000 subscriptions a caller.');
  admission.subscribe('bob');
  ends[0]();
  ends[0]();
  admission.subscribe('ann');
  expect(() => admission.subscribe('ann')).toThrow('The limit is 10000 subscriptions a caller.');
});

function answer(capacity: Capacity, count: number): void {
  for (let done = 0; done < count; done++) capacity.noteAnswer();
}

test('a saturated gateway whose operations queue takes half a second of work, until none is refused', () => {
  const capacity = new Capacity(() => true);
  expect(capacity.hasRoomBeside(900, 500)).toBe(true);
  answer(capacity, 300);
  expect(capacity.hasRoomBeside(4000, 1000)).toBe(true);
  answer(capacity, 300);
  expect([capacity.hasRoomBeside(4000, 1500), capacity.hasRoomBeside(299, 1500)]).toEqual([false, true]);
  answer(capacity, 20);
  expect([capacity.hasRoomBeside(99, 2000), capacity.hasRoomBeside(100, 2000)]).toEqual([true, false]);
  expect(capacity.hasRoomBeside(0, 2500)).toBe(true);
  expect(capacity.hasRoomBeside(4000, 3000)).toBe(true);
});

test('a burst that has only just arrived is no queue', () => {
  const capacity = new Capacity(() => true);
  expect(capacity.hasRoomBeside(0, 500)).toBe(true);
  expect(capacity.hasRoomBeside(4000, 1000)).toBe(true);
});

test('operations that pile up while the gateway has CPU to spare, as in an outage, lower no bound', () => {
  const capacity = new Capacity(() => false);
  expect([500, 1000, 1500].map((now) => capacity.hasRoomBeside(4000, now))).toEqual([true, true, true]);
});
