import { expect, test } from '@jest/globals';
import { command, defineAggregate, defineProjection } from 'tidemark';
import { checkProjection, given, stream } from 'tidemark/testing';
import { z } from 'zod';
import { ledger } from '../fixtures/ledger/ledger.js';

const { account, balances, owners } = ledger();
const deposits = (id, amounts) =>
  stream(
    account,
    id,
    amounts.map((amount) => ({ type: 'Deposited', data: { owner: 'ann', amount } })),
  );
const streams = [deposits('a', [1, 13, 4]), deposits('b', [8, 16])];

function projectionOf(Deposited) {
  return defineProjection({
    name: 'subject',
    version: 1,
    from: account,
    initial: () => ({ value: 0 }),
    evolve: { Deposited },
  });
}

test('sound folds of one stream and of many pass', async () => {
  await checkProjection(balances, streams);
  await checkProjection(owners, streams);
  await checkProjection(
    projectionOf((_, { amount }) => ({ value: amount })),
    streams,
  );
});

test('a fold that depends on the order between streams fails, with the same order for the same seed', async () => {
  const lastWins = projectionOf({ key: ({ owner }) => owner, fold: (_, { amount }) => ({ value: amount }) });
  const failure = () => checkProjection(lastWins, streams, { seed: 7 }).catch(({ message }) => message);
  expect(await failure()).toMatch(/^The row ann of subject differs at value when events arrive as( [ab]@\d)+\. /);
  expect(await failure()).toBe(await failure());
});

test('a fold that depends on anything but its arguments fails', async () => {
  let calls = 0;
  await expect(
    checkProjection(
      projectionOf(() => ({ value: calls++ })),
      streams,
    ),
  ).rejects.toThrow('differs at value');
});

test('a fold that its audit disagrees with fails', async () => {
  await expect(checkProjection(ledger({ buggy: true }).owners, streams)).rejects.toThrow(
    'The audit of owners disagrees with the row ann at total.',
  );
});

test('a row that is not plain JSON fails', async () => {
  await expect(
    checkProjection(
      projectionOf(() => ({ value: new Date(0) })),
      streams,
    ),
  ).rejects.toThrow('it holds an instance of Date at value');
});

test('a command that changes its state leaves it as it was, also when the state is a Map', () => {
  const meddle = command(z.object({}), (state) => (state.set('key', 1), []));
  const meddler = defineAggregate({
    name: 'meddler',
    events: {},
    initial: () => new Map(),
    evolve: {},
    commands: { meddle },
  });
  expect(given(meddler).when(meddler.commands.meddle('id', {})).thenEvents([]).size).toBe(0);
});
