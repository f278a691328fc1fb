import { expect, test } from '@jest/globals';
import { Shares } from '../../src/limits/shares.js';

function takeAll(shares: Shares, caller: string): number {
  while (shares.take(caller));
  return shares.heldBy(caller);
}

test('each caller who takes all it can leaves as much again for the others', () => {
  const shares = new Shares(2000);
  expect(['a', 'b', 'c'].map((caller) => takeAll(shares, caller))).toEqual([1000, 500, 250]);
  expect(shares.used).toBe(1750);
});

test('what is given back can be taken again, and the limit itself is never passed', () => {
  const shares = new Shares(10);
  expect([shares.take('a', 11), shares.take('a', 10), shares.take('b')]).toEqual([false, true, false]);
  shares.giveBack('a', 10);
  expect([shares.used, shares.heldBy('a'), takeAll(shares, 'b')]).toEqual([0, 0, 5]);
});
