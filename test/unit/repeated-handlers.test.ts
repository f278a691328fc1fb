import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { defineModule, defineReaction, type Effects } from 'tidemark';
import { simulate } from 'tidemark/testing';
import { hive } from '../support/hives.js';

const { fill, rename } = hive.commands;

/** The events of a stream once a handler that fails on its first run has been run again. */
async function afterTwoRuns(handler: (effects: Effects, run: number) => Promise<unknown>) {
  let runs = 0;
  const keeper = defineReaction({
    name: 'keeper',
    from: hive,
    on: {
      async Named(_, effects, { streamId }) {
        if (streamId !== 'queen') return;
        await handler(effects, ++runs);
        if (runs === 1) throw new Error('The handler broke off.');
      },
    },
  });
  const world = await simulate({ modules: [defineModule({ name: 'hives', aggregates: [hive], reactions: [keeper] })] });
  await world.send(rename('queen', { name: 'A' })).finally(() => world.close());
  return world.events(hive, 'store').map(({ data }) => data);
}

test('a handler that makes up input gets its first result when it runs again', async () => {
  const results: unknown[] = [];
  const stored = await afterTwoRuns(async ({ send }) => {
    results.push((await send(fill('store', { jars: 1, note: randomUUID() })))[0]!.data);
  });
  expect(results).toEqual([...stored, ...stored]);
});

test('a handler whose commands come in another order when it runs again completes the missing one', async () => {
  const stored = await afterTwoRuns(({ send }, run) =>
    Promise.all((run === 1 ? [1] : [2, 1]).map((jars) => send(fill('store', { jars })))),
  );
  expect(stored).toMatchObject([{ jars: 1 }, { jars: 2 }]);
});

test('a handler that skips a stored command when it runs again still carries out the next', async () => {
  const stored = await afterTwoRuns(({ send }, run) =>
    send(run === 1 ? rename('store', { name: 'B' }) : fill('store', { jars: 1 })),
  );
  expect(stored).toMatchObject([{ name: 'B' }, { jars: 1 }]);
});
