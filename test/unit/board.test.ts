import { beforeEach, expect, test } from '@jest/globals';
import { CLOCK_SKEW_MS } from '../../src/consistency/clock.js';
import { KEYED_ROWS_FORMAT } from '../../src/consistency/format.js';
import { encodeInstant, NO_INSTANT, tickOf } from '../../src/consistency/instant.js';
import { Board, boardIds, partitionField } from '../../src/rows/board.js';

const COPY = 'orders.1';
const TOPIC = 'shop.order-events';
const PROGRESS = boardIds.progress(COPY);

let now, board;
beforeEach(() => {
  now = 100_000;
  board = new Board({ latest: () => now });
});

const tick = (count) => tickOf({ t: 1, i: count });
const report = (partition, instant) =>
  board.update(PROGRESS, { [partitionField(TOPIC, partition)]: encodeInstant(instant) });
const pass = (partition, count, at) => report(partition, { tick: tick(count), at });
const progressAt = (count, at, parked = 0) => ({ tick: tick(count), asOf: at - CLOCK_SKEW_MS, parked });
const control = (sequence, format = KEYED_ROWS_FORMAT) => ({ _id: boardIds.control('orders'), format, sequence });

test('a copy has come as far as its slowest partition, less the allowance for clocks', () => {
  report(0, NO_INSTANT);
  pass(1, 9, 9000);
  expect(board.progress(COPY)).toEqual({ tick: '', asOf: null, parked: 0 });
  expect(board.passed(COPY)).toEqual(NO_INSTANT);

  pass(0, 5, 5000);
  expect(board.progress(COPY)).toEqual(progressAt(5, 5000));
  expect(board.passed(COPY)).toEqual({ tick: tick(5), at: 5000 });
  pass(0, 20, 20_000);
  expect(board.progress(COPY)).toEqual(progressAt(9, 9000));
});

test('progress goes by ticks, whatever the times beside them say', () => {
  pass(0, 5, 5000);
  pass(0, 6, 3000);
  expect(board.progress(COPY)).toEqual(progressAt(6, 3000));
  pass(0, 4, 8000);
  expect(board.progress(COPY)).toEqual(progressAt(6, 3000));
});

test('an asOf in the future is withheld, even once that time has come, until the next report', () => {
  pass(0, 5, now + 60_000);
  expect(board.progress(COPY)).toEqual({ tick: tick(5), asOf: null, parked: 0 });
  now += 120_000;
  expect([board.progress(COPY).asOf, board.passed(COPY)]).toEqual([null, NO_INSTANT]);
  pass(0, 6, now);
  expect(board.progress(COPY)).toEqual(progressAt(6, now));
});

test('only a time in the past has a lag', () => {
  expect([now - 250, now, now + 1, null].map((asOf) => board.lagOf(asOf))).toEqual([250, null, null, null]);
});

test('an added partition takes no progress back, and allows no more until it has caught up', () => {
  pass(0, 5, 5000);
  report(1, NO_INSTANT);
  pass(0, 9, 9000);
  board.update(PROGRESS, { parked: 2 });
  expect(board.progress(COPY)).toEqual(progressAt(5, 5000, 2));
  pass(1, 7, 7000);
  expect(board.progress(COPY)).toEqual(progressAt(7, 7000, 2));
  expect([board.partitionsOf(COPY, TOPIC), board.partitionsOf(COPY, 'order-events')]).toEqual([[0, 1], []]);
});

test('a control that arrives after a newer one is dropped, and wakes nobody', () => {
  const heard = [];
  board.listen(boardIds.control('orders'), () => heard.push(board.control('orders').sequence));
  for (const sequence of [2, 1, 2, 3]) board.replace(control(sequence));
  expect(heard).toEqual([2, 3]);
});

test('a control of a later format is refused', () => {
  expect(() => board.replace(control(1, KEYED_ROWS_FORMAT + 1))).toThrow(
    `The projection orders is stored in format ${KEYED_ROWS_FORMAT + 1}`,
  );
});

test('an announcement gives way only to one whose tick is no older', () => {
  const publishWatermark = (count, at) => {
    board.replace({ _id: boardIds.watermark(TOPIC), tick: tick(count), at });
    return board.watermark(TOPIC).at;
  };
  expect([
    publishWatermark(5, 5000),
    publishWatermark(4, 9000),
    publishWatermark(5, 5001),
    publishWatermark(6, 1000),
  ]).toEqual([5000, 5000, 5001, 1000]);
});

test('reading the whole board again forgets what has gone, and keeps a control that is newer than the one read', () => {
  pass(0, 5, 5000);
  board.replace(control(2));
  board.reset([control(1)]);
  expect([board.progress(COPY).tick, board.control('orders').sequence]).toEqual(['', 2]);
});

test('a listener hears nothing once it has stopped or its signal has aborted', () => {
  const heard = [];
  const controller = new AbortController();
  const stop = board.listen(PROGRESS, () => heard.push('stopped'));
  board.listen(PROGRESS, () => heard.push('aborted'), controller.signal);
  pass(0, 1, 1000);
  stop();
  controller.abort();
  pass(0, 2, 2000);
  expect(heard).toEqual(['stopped', 'aborted']);
});
