import { expect, test } from '@jest/globals';
import { Suspects } from '../../src/projector/reconciling/suspects.js';

function dueAt(...times: number[]) {
  const suspects = new Suspects();
  suspects.add(times.map((dueAt) => ({ dueAt })));
  return suspects;
}

test('a suspect is judged once, and only after asOf has passed its time', () => {
  const suspects = dueAt(30, 10, 20);
  expect(suspects.takeDue(20)).toEqual([{ dueAt: 10 }]);
  expect(suspects.takeDue(20)).toEqual([]);
  expect(suspects.waiting).toEqual([{ dueAt: 30 }, { dueAt: 20 }]);
});

test('a suspect that has caught up, or was given up on, is never judged', () => {
  const suspects = dueAt(10, 20);
  suspects.keepOnly(({ dueAt }) => dueAt !== 10);
  expect(suspects.giveUp()).toEqual([{ dueAt: 20 }]);
  expect(suspects.takeDue(Infinity)).toEqual([]);
});
