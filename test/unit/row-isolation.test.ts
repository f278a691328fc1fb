import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { defineEvents, defineProjection, versioned } from 'tidemark';
import { checkProjection, givenStreams, stream } from 'tidemark/testing';
import { z } from 'zod';
import { foldEvent, readEventFor } from '../../src/domain/fold.js';
import { book, stepping } from '../support/stepping.js';

const shelved = (data) => ({ type: 'Shelved', data: { shelves: ['a', 'b'], tags: ['old'], ...data } });
const tagged = { type: 'Tagged', data: { shelf: 'a', tag: 'new' } };
const tagging = { key: ({ shelf }) => shelf, fold: (row, { tag }) => (row.tags.push(tag), row) };

function shelves(fold, options = {}) {
  const evolve = { Shelved: { key: (data) => data.shelves, fold }, Tagged: tagging };
  return defineProjection({ name: 'shelves', version: 1, from: book, initial: () => ({}), evolve, ...options });
}

const SHARED = { tags: ['old'] };
test.each([
  ['an event', shelves((row, { tags }) => Object.assign(row, { tags }))],
  ['a part of an event under z.unknown()', shelves((row, { extra }) => Object.assign(row, { tags: extra }))],
  ['a constant', shelves((row) => Object.assign(row, SHARED))],
  ['a constant that is the whole row', shelves(() => SHARED)],
  ['what initial returns', shelves((row) => row, { initial: () => SHARED })],
])('two rows that took their tags from %s do not share them', async (_, projection) => {
  const streams = [stream(book, 'emma', [shelved({ extra: ['old'] }), tagged])];
  givenStreams(projection, streams)
    .thenRow('a', { tags: ['old', 'new'] })
    .thenRow('b', { tags: ['old'] });
  await checkProjection(projection, streams);
  expect([SHARED, streams[0][0].data.extra]).toEqual([{ tags: ['old'] }, ['old']]);
});

test('what a key, a fold or an audit does to an event is seen by no other', () => {
  const spoil = (data, event) => {
    const seen = { tags: [...data.tags], extra: [...data.extra], actor: event.actor };
    data.tags.push('spoiled');
    data.extra.push('spoiled');
    event.actor = 'spoiled';
    return seen;
  };
  const projection = shelves(undefined, {
    evolve: {
      Shelved: { key: (data, event) => (spoil(data, event), data.shelves), fold: (_, ...rest) => spoil(...rest) },
    },
    audit: ([event]) => spoil(event.data, event),
  });
  const whole = { tags: ['old'], extra: [1], actor: null };
  givenStreams(projection, [stream(book, 'emma', [shelved({ extra: [1] })])])
    .thenRow('a', whole)
    .thenRow('b', whole);
});

test('an upcaster changes neither the stored event nor a default of its schema', () => {
  const first = z.object({ notes: z.unknown(), loan: z.object({ days: z.array(z.int()) }).default({ days: [] }) });
  const upcast = (data) => (data.notes.push('upcast'), data.loan.days.push(14), data);
  const card = defineEvents('card', { Issued: versioned(first).next(first, upcast) });
  const evolve = { Issued: (_, data) => data };
  const cards = defineProjection({ name: 'cards', version: 1, from: card, initial: () => ({}), evolve });
  const streams = [stream(card, 'c', [{ type: 'Issued', dataversion: 1, data: { notes: [] } }])];
  for (let round = 0; round < 2; round++) {
    givenStreams(cards, streams).thenRow('c', { notes: ['upcast'], loan: { days: [14] } });
  }
});

describe.each([
  ['small', ''],
  ['large', 'x'.repeat(100_000)],
])('in a %s row', (_, padding) => {
  const start = () => ({ padding, loans: [{ days: 1 }, { days: 2 }], byName: { ann: 1, bob: 2 } });
  const after = (...steps) => givenStreams(...stepping([start, ...steps]));

  test('an object that a fold puts in two places is two objects to the next, wherever batches end', async () => {
    const steps = [
      (row) => void (row.open = row.loans[0]),
      (row) => void (row.open.days += 10),
      (row) => void delete row.open,
    ];
    after(...steps).thenRow('emma', { loans: [{ days: 1 }, { days: 2 }] });
    await checkProjection(...stepping([start, ...steps]), { runs: 20 });
  });

  test('a constant that a fold adds is not changed by the next', () => {
    const fresh = { days: 0 };
    after(
      (row) => void row.loans.push(fresh, fresh),
      (row) => void row.loans[2].days++,
    ).thenRow('emma', { loans: [{ days: 1 }, { days: 2 }, { days: 1 }, { days: 0 }] });
    expect(fresh).toEqual({ days: 0 });
  });

  test('a fold may clone or freeze its row after changing it, and the change counts once', () => {
    after(
      (row) => (row.loans[0].days++, JSON.parse(JSON.stringify(structuredClone(row)))),
      (row) => (row.loans.pop(), Object.freeze(row)),
      (row) => void row.loans[0].days++,
    ).thenRow('emma', { loans: [{ days: 3 }] });
  });

  test('any run of changes gives what storing and reading the row after each would', async () => {
    const changes = [
      (row) => void row.loans.push({ days: row.loans.length }),
      (row) => void row.loans.push(row.loans[0] ?? { days: 0 }),
      (row) => void row.loans.shift(),
      (row) => void row.loans.reverse(),
      (row) => void row.loans.splice(1, 1, row.byName),
      (row) => void (row.loans.length = Math.min(1, row.loans.length)),
      (row) => void (row.loans[0] && (row.loans[0].days = (row.loans[0].days ?? 0) + 1)),
      (row) => void (row.loans = row.loans.filter(({ days }) => days !== 2)),
      (row) => void (row.kept = { loans: row.loans }),
      (row) => void (row.loans = row.kept?.loans ?? row.loans),
      (row) => void (row.kept = undefined),
      (row) => void delete row.byName[Object.keys(row.byName)[0]],
      (row) => void (row.byName.ann = Object.keys(row.byName).length),
      (row) => void (row.byName.cy = 'ann' in row.byName),
      (row) => void (row.copy = Object.getOwnPropertyDescriptor(row, 'byName').value),
      (row) => void structuredClone(row),
      (row) => ({ ...row, last: row.loans.at(-1) }),
    ];
    const step = fc
      .array(fc.constantFrom(...changes), { maxLength: 4 })
      .map((own) => (row) => own.reduce((now, change) => change(now) ?? now, row));
    const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
      const expected = steps.reduce((row, next) => JSON.parse(JSON.stringify(next(row))), start());
      const text = (row) => JSON.stringify({ ...row, padding: row.padding.length, lastAppliedVersion: undefined });
      expect(text(after(...steps).row('emma'))).toBe(text(expected));
    });
    await fc.assert(property, { seed: 7, numRuns: 1000 });
  });

  class Fine {
    cents = 5;
  }
  test.each([
    ['NaN at loans[1].days', (row) => void (row.loans[1].days = 0 / 0)],
    ['Infinity at fine', (row) => void (row.fine = 1 / 0)],
    ['-Infinity at fine', (row) => ({ ...row, fine: Math.max() })],
    ['half of a surrogate pair at title', (row) => void (row.title = '📚'.slice(0, 1))],
    ['a key with half of a surrogate pair at byName.\ufffd', (row) => void (row.byName['📚'[0]] = 1)],
    ['undefined at loans[2]', (row) => void (row.loans[3] = {})],
    ['undefined at loans[0]', (row) => void delete row.loans[0]],
    ['undefined at loans[2]', (row) => void row.loans.push(undefined)],
    ['an instance of Fine at fine', (row) => void (row.fine = new Fine())],
    ['an instance of Date at due', (row) => void (row.due = new Date(0))],
    ['a function at fine.toBSON', (row) => void (row.fine = { toBSON: () => 5 })],
    ['a bigint at fine', (row) => void (row.fine = 5n)],
  ])('a fold that leaves %s fails, though the next would mend it', (found, step) => {
    expect(() => after(step, start)).toThrow(`Expected the row to be plain JSON; it holds ${found}.`);
  });

  test('a row that is too large or too deep for one event fails at that event', () => {
    const grow = (row) => void row.loans.push('x'.repeat(1_000_000));
    after(grow, grow, grow, grow, start).thenRow('emma', start());
    expect(() => after(grow, grow, grow, grow, grow, start)).toThrow('the limit is 4194304');
    const sink = (row) => void (row.loans = [row.loans]);
    expect(() => after(...Array(50).fill(sink), start)).toThrow('nested more than 50 levels deep');
  });
});

test('initial may hold Infinity for the first fold to replace', () => {
  const steps = [({ least }) => ({ least: Math.min(least, 3) })];
  givenStreams(...stepping(steps, { initial: () => ({ least: Infinity }) })).thenRow('emma', { least: 3 });
});

test.each([{ sort: { due: 'asc' } }, { filters: ['due'] }])('the list %j needs one value in its field', (all) => {
  expect(() => givenStreams(...stepping([() => ({ due: [1, 2] })], { lists: { all } }))).toThrow(
    'Expected text, a number, a boolean or null at due, since a list sorts or filters on it.',
  );
});

test('events that change one part of a large row leave the other parts uncopied', () => {
  const loans = Array.from({ length: 5000 }, () => ({ days: 0 }));
  const extend = (row) => void row.loans[0].days++;
  const [projection, [events]] = stepping([() => ({ loans }), extend, (row) => ({ ...row, open: true }), extend]);
  const [first, ...rest] = events.map((raw) => readEventFor(projection, raw));
  const row = foldEvent(projection, undefined, first, 'emma');
  const untouched = row.data.loans[1];
  const { data } = rest.reduce((before, event) => foldEvent(projection, before, event, 'emma'), row);
  expect(data.loans[0]).toEqual({ days: 2 });
  expect(data.loans[1]).toBe(untouched);
});
