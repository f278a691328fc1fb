import { expect, test } from '@jest/globals';
import { Admission } from '../../src/gateway/admission.js';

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
