import { expect, test } from '@jest/globals';
import { Admission } from '../../src/gateway/admission.js';
import { Capacity } from '../../src/gateway/capacity.js';

const MIB = 1024 * 1024;
const limits = { perCaller: 0, requests: 5000, subscriptions: 50_000, sockets: 50_000, trustedProxies: [] };
const roomy = () => new Admission(limits);

/** How many times `take` succeeds before it is throttled. */
function untilRefused(take: (count: number) => unknown): number {
  for (let count = 0; ; count++) {
    try {
      take(count);
    } catch (error) {
      expect(error).toMatchObject({ code: 'THROTTLED' });
      return count;
    }
  }
}

test('one caller gets half of the 256 MiB of bodies under way, and more when one is answered', () => {
  const admission = roomy();
  const release = admission.admit('ann', 2 * MIB);
  expect(untilRefused(() => admission.admit('ann', 2 * MIB))).toBe(63);
  release();
  admission.admit('ann', 2 * MIB);
  expect(untilRefused((count) => admission.admit(`caller ${count}`, 2 * MIB))).toBe(64);
  expect(() => admission.admit('bob', 1)).toThrow('The gateway is at its capacity');
  expect(admission.requests).toBe(128);
});

test('one caller gets half of the places and of the subscriptions', () => {
  const admission = new Admission({ ...limits, subscriptions: 100 });
  expect(['ann', 'bob'].map((caller) => untilRefused(() => admission.admit(caller, 0)))).toEqual([2500, 1250]);
  expect(['ann', 'bob'].map((caller) => untilRefused(() => admission.subscribe(caller)))).toEqual([50, 25]);
});

/** A gateway with no CPU to spare that has answered none of these callers' operations for a second. */
function overloadedBy(callerOf: (count: number) => string): Admission {
  const capacity = new Capacity(() => true);
  const admission = new Admission(limits, () => 0, capacity);
  for (let count = 0; count < 1000; count++) admission.admit(callerOf(count), 0);
  for (const later of [60_000, 60_500]) capacity.hasRoomBeside(1000, performance.now() + later);
  return admission;
}

test('an overloaded gateway turns away the caller who made the queue, and serves others', () => {
  const admission = overloadedBy(() => 'ann');
  expect(() => admission.admit('ann', 0)).toThrow('The gateway is at its capacity');
  for (const caller of ['bob', 'bob', 'cy']) admission.admit(caller, 0);
});

test('an overloaded gateway takes no more from a crowd of equal callers', () => {
  const admission = overloadedBy((count) => `caller ${count}`);
  expect(() => admission.admit('bob', 0)).toThrow('The gateway is at its capacity');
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
