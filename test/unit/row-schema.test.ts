import { expect, test } from '@jest/globals';
import { defineEvents, defineProjection, money } from 'tidemark';
import { givenStreams, stream } from 'tidemark/testing';
import { z } from 'zod';
import { foldSteps, stepsOf } from '../../src/projector/folding/fold-batch.js';

const jar = defineEvents('jar', { Dropped: z.object({ coin: z.string() }) });
const row = z.object({ coins: z.array(money()).default([]), label: z.string().trim().optional() });

const jarsWith = (Dropped) => defineProjection({ name: 'jars', version: 1, from: jar, row, evolve: { Dropped } });
const dropped = (coins: string[]) =>
  stream(
    jar,
    'a',
    coins.map((coin) => ({ type: 'Dropped', data: { coin } })),
  );
const collect = jarsWith((before, { coin }) => (before.coins.push(coin), before));

test("a row's first event is folded into the schema's defaults, which no two rows share", () => {
  const other = stream(jar, 'b', [{ type: 'Dropped', data: { coin: '2.00' } }]);
  givenStreams(collect, [dropped(['1.00']), other])
    .thenRow('a', { coins: ['1.00'] })
    .thenRow('b', { coins: ['2.00'] });
});

test.each([
  [{ coins: ['1'] }, 'at coins[0]: expected an amount with two decimals'],
  [{ coins: [], lable: 'x' }, 'at lable: the schema would drop, add or change that field'],
  [{}, 'at coins: the schema would drop, add or change that field'],
  [{ coins: [], label: null }, 'at label: Invalid input'],
])('the row %j is refused, naming the field', (result, message) => {
  expect(() =>
    givenStreams(
      jarsWith(() => result),
      [dropped(['1.00'])],
    ),
  ).toThrow(message);
});

test.each([5, 3000])('among %d events, the stream stops at the one that makes its row unfit', (count) => {
  const coins = Array.from({ length: count }, (_, index) => (index === count - 3 ? 'button' : '1.00'));
  const stops = new Map();
  const steps = stepsOf(collect, new Map([['jar/a', dropped(coins)]]), stops);
  expect(foldSteps(collect, steps, new Map(), stops)).toBeUndefined();
  expect(stops.get('jar/a').event.version).toBe(count - 2);
});
