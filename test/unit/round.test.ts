import { expect, test } from '@jest/globals';
import { defineEvents, defineProjection } from 'tidemark';
import { stream } from 'tidemark/testing';
import { z } from 'zod';
import { runsOf } from '../../src/consumer/runs.js';
import {
  afterConflict,
  expectsNoRepeats,
  foldRound,
  newBatch,
  planRound,
  runsToLookUp,
} from '../../src/projector/folding/round.js';

const till = defineEvents('till', { Rung: z.object({ amount: z.int() }) });

function add({ total }, { amount }) {
  if (amount < 0) throw new Error('The amount is negative.');
  return { total: total + amount };
}

const summing = (name, Rung) =>
  defineProjection({ name, version: 1, from: till, initial: () => ({ total: 0 }), evolve: { Rung } });
const tills = summing('tills', add);
const takings = summing('takings', { key: () => 'all', fold: add });

const rung = (id, ...amounts) =>
  stream(
    till,
    id,
    amounts.map((amount) => ({ type: 'Rung', data: { amount } })),
  );
const batchOf = (...streams) => newBatch(runsOf(streams.flat()));
const later = (batch) => ({ ...batch, isFirstRound: false });
const marked = (marks) => (run) => marks[run.stream] ?? 0;
const streamsOf = (runs) => runs.map((run) => run.stream);
const stopsOf = ({ stops }) => Object.fromEntries([...stops].map(([name, { event }]) => [name, event.version]));

/** One round over the events in hand, of which each stream gives at most `limit`. */
function play(projection, batch, { marks = {}, rows = {}, limit = Infinity } = {}) {
  const checkpointOf = marked(marks);
  const following = (run) =>
    [...run.events.values()].filter(({ version }) => version > checkpointOf(run)).slice(0, limit);
  const round = planRound(
    projection,
    batch,
    checkpointOf,
    new Map(batch.pending.map((run) => [run.stream, following(run)])),
  );
  return { round, ...foldRound(projection, round, new Map(Object.entries(rows))) };
}

test('a plain batch is folded onto the stored rows in one round', () => {
  const { kind, rows, next } = play(tills, batchOf(rung('a', 1, 2, 4), rung('b', 8)), {
    marks: { 'till/a': 1 },
    rows: { a: { version: 1, data: { total: 1 } } },
  });
  expect(kind).toBe('folded');
  expect(Object.fromEntries(rows)).toEqual({
    a: { version: 3, data: { total: 7 } },
    b: { version: 1, data: { total: 8 } },
  });
  expect([next.pending, stopsOf(next)]).toEqual([[], {}]);
});

test('a batch of repeats ends with nothing to write', () => {
  const { kind, next } = play(tills, batchOf(rung('a', 1, 2)), { marks: { 'till/a': 2 } });
  expect([kind, next.pending]).toEqual(['nothing-new', []]);
});

test('a stream whose events came only in part stays for another round', () => {
  const { kind, next } = play(tills, batchOf(rung('a', 1, 2, 4), rung('b', 8)), { limit: 2 });
  expect([kind, streamsOf(next.pending)]).toEqual(['folded', ['till/a']]);
});

test('a fold that throws is doubted once, then stops its stream, and all before and beside it is folded', () => {
  const first = play(takings, batchOf(rung('a', 1, -1, 2), rung('b', 8)));
  expect([first.kind, stopsOf(first.next)]).toEqual(['in-doubt', {}]);

  const second = play(takings, first.next);
  expect([second.kind, stopsOf(second.next)]).toEqual(['fold-failed', { 'till/a': 2 }]);
  expect(streamsOf(second.next.pending)).toEqual(['till/a', 'till/b']);
  expect(stopsOf(first.next)).toEqual({});

  const third = play(takings, second.next);
  expect([third.kind, third.rows.get('all').data]).toEqual(['folded', { total: 9 }]);
  expect([third.next.pending, stopsOf(third.next)]).toEqual([[], { 'till/a': 2 }]);
});

test('an event that cannot be read stops its stream without spoiling the round', () => {
  const [good, bad] = rung('a', 1, 2);
  const { kind, rows, next } = play(tills, later(batchOf([good, { ...bad, data: { amount: 'two' } }])));
  expect([kind, rows.get('a').version, next.pending, stopsOf(next)]).toEqual(['folded', 1, [], { 'till/a': 2 }]);
});

test('a stop is lifted once another process has got past its event', () => {
  const failed = play(tills, later(batchOf(rung('a', 1, -1, 2))));
  const { rows, next } = play(tills, failed.next, {
    marks: { 'till/a': 2 },
    rows: { a: { version: 2, data: { total: 0 } } },
  });
  expect([rows.get('a'), stopsOf(next)]).toEqual([{ version: 3, data: { total: 2 } }, {}]);
  expect(stopsOf(failed.next)).toEqual({ 'till/a': 2 });
});

test('the mark of a stream that begins in the batch goes unread only in the first round, and while no repeats come', () => {
  const batch = batchOf(rung('new', 1), rung('old', 1, 2).slice(1));
  expect(streamsOf(runsToLookUp(batch, true))).toEqual(['till/old']);
  expect(streamsOf(runsToLookUp(batch, false))).toEqual(['till/new', 'till/old']);
  expect(streamsOf(runsToLookUp(later(batch), true))).toEqual(['till/new', 'till/old']);
});

test('a first event that is in already makes repeats expected, until a new batch meets none', () => {
  const batch = batchOf(rung('a', 1));
  expect(expectsNoRepeats(later(batch), marked({ 'till/a': 1 }), true)).toBe(false);
  expect(expectsNoRepeats(later(batch), marked({}), false)).toBe(false);
  expect(expectsNoRepeats(batch, marked({}), false)).toBe(true);
});

function loseTwice(projection, batch) {
  const first = afterConflict(projection, play(projection, batch).round);
  expect(first).toMatchObject({ kind: 'retry', next: { pending: batch.pending, isFirstRound: false, conflicts: 1 } });
  return afterConflict(projection, play(projection, first.next).round);
}

test('a batch that loses a shared row twice is halved, and keeps only the stops of streams that had finished', () => {
  const [done, stopped] = [rung('done', -1), rung('a', -1)];
  const stops = new Map([
    ['till/done', { event: done[0], error: new Error() }],
    ['till/a', { event: stopped[0], error: new Error() }],
  ]);
  const outcome = loseTwice(takings, { ...later(batchOf(stopped, rung('b', 1), rung('c', 1))), stops });
  expect(outcome.kind).toBe('split');
  expect(outcome.halves.map(streamsOf)).toEqual([['till/a', 'till/b'], ['till/c']]);
  expect(stopsOf(outcome)).toEqual({ 'till/done': 1 });
});

test('a single stream, or a batch with no shared rows, is tried again whole', () => {
  const again = { kind: 'retry', next: { conflicts: 2 } };
  expect(loseTwice(takings, batchOf(rung('a', 1)))).toMatchObject(again);
  expect(loseTwice(tills, batchOf(rung('a', 1), rung('b', 1)))).toMatchObject(again);
});
