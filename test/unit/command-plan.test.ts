import { expect, test } from '@jest/globals';
import { command, defineAggregate, rejected } from 'tidemark';
import { z } from 'zod';
import { anonymous } from '../../src/model/actor.js';
import { MAX_COMMIT_BYTES, MAX_COMMIT_EVENTS } from '../../src/domain/decide.js';
import { forbidden, TidemarkError } from '../../src/errors.js';
import { EvolveFailure, plan } from '../../src/mutations/plan.js';
import { prepare } from '../../src/mutations/request.js';

const NOW = new Date('2030-01-01T00:00:00Z');
const EPOCH = 3;
const UNLUCKY = 13;

const changed = (by, note = '') => ({ type: 'Changed', data: { by, note } });
const jar = defineAggregate({
  name: 'jar',
  events: { Changed: z.object({ by: z.int(), note: z.string() }) },
  initial: () => ({ sweets: 0 }),
  evolve: {
    Changed({ sweets }, { by }) {
      if (by === UNLUCKY) throw new Error('Unlucky.');
      return { sweets: sweets + by };
    },
  },
  commands: {
    put: command(z.array(z.int()), (_, amounts) => amounts.map((by) => changed(by))),
    take: command(z.int(), ({ sweets }, count) => {
      if (count > sweets) throw rejected('TOO_FEW', `There are only ${sweets}.`, { sweets });
      return [changed(-count)];
    }),
    label: command(z.int(), (_, length) => [changed(0, 'x'.repeat(length))]),
    fail: command(z.enum(['forbidden', 'away', 'bug']), (_, how) => {
      if (how === 'forbidden') throw forbidden('Not your jar.');
      throw how === 'away' ? new TidemarkError('UNAVAILABLE', 'Try later.') : new Error('A bug.');
    }),
  },
});

const actor = { ...anonymous, sub: 'ann' };
const ask = (name, input, options = {}) => prepare(jar.commands[name]('j', input), { actor, ...options });

/** Plans for a jar at version 5 that holds one sweet. */
function planned(requests) {
  const head = { state: { sweets: 1 }, version: 5, slot: 5, unsaved: 0, bytes: 0 };
  const result = plan(head, requests, EPOCH, NOW);
  const told = requests.map((request) => {
    const outcome = result.outcomes.get(request);
    if (!outcome) return 'waits';
    if (outcome.kind === 'failed') return outcome.error.code ?? outcome.error.message;
    return outcome.events.map(({ version }) => version);
  });
  return { ...result, told };
}

test('each command is decided on the state that those before it lead to, and takes the next versions', () => {
  const { told, state, commits } = planned([ask('put', [1, 1]), ask('take', 3)]);
  expect([told, state, commits.length]).toEqual([[[6, 7], [8]], { sweets: 0 }, 2]);
});

test('a commit says who asked and when, and is its own cause unless another is given', () => {
  const requests = [
    ask('put', [1], { commandId: 'one' }),
    ask('put', [1], { commandId: 'two', correlationId: 'order', causationId: 'event' }),
  ];
  const { commits, outcomes } = planned(requests);
  expect(commits).toMatchObject([
    { commandId: 'one', actor: 'ann', time: NOW, correlationId: 'one', causationId: 'one' },
    { commandId: 'two', correlationId: 'order', causationId: 'event' },
  ]);
  expect(outcomes.get(requests[1]).stored).toEqual({ commit: commits[1], epoch: EPOCH, first: 7 });
});

test('a refused command stores nothing and holds up no other', () => {
  const { told, commits } = planned([ask('take', 2), ask('take', 1)]);
  expect([told, commits.length]).toEqual([['REJECTED', [6]], 1]);
});

test('a refusal that is to be stored takes no version, and a passing failure or a bug is never stored', () => {
  const storeOutcome = { storeOutcome: true, commandId: 'first' };
  const { told, commits } = planned([
    ask('fail', 'away', storeOutcome),
    ask('fail', 'bug', storeOutcome),
    ask('take', 2, storeOutcome),
    ask('take', 1),
  ]);
  expect(told).toEqual(['UNAVAILABLE', 'A bug.', [], [6]]);
  expect(commits[0]).toMatchObject({
    events: [],
    refusal: { code: 'REJECTED', message: 'There are only 1.', facts: { reason: 'TOO_FEW', details: { sweets: 1 } } },
  });
});

test('a command that does nothing is stored only under an id that can come again', () => {
  const { told, commits } = planned([ask('put', []), ask('put', [], { commandId: 'mine' })]);
  expect([told, commits.map(({ commandId }) => commandId)]).toEqual([[[], []], ['mine']]);
});

test('a repeated id waits for the next document, while later commands go ahead', () => {
  const twice = () => ask('put', [1], { commandId: 'same' });
  expect(planned([twice(), twice(), ask('put', [1])]).told).toEqual([[6], 'waits', [7]]);
});

test('an expected version counts the commands before it in the same document', () => {
  const expecting = (expectedVersion) => ask('put', [1], { expectedVersion });
  expect(planned([expecting(5), expecting(5), expecting(6)]).told).toEqual([[6], 'VERSION_CONFLICT', [7]]);
});

test('a conflict comes before a refusal, but does not tell the version to a caller who is turned away', () => {
  const stale = { expectedVersion: 1 };
  expect(planned([ask('take', 2, stale), ask('fail', 'forbidden', stale)]).told).toEqual([
    'VERSION_CONFLICT',
    'FORBIDDEN',
  ]);
});

test.each([
  ['events', () => [ask('put', Array(MAX_COMMIT_EVENTS).fill(1))]],
  ['bytes', () => Array.from({ length: 16 }, () => ask('label', MAX_COMMIT_BYTES / 16))],
  ['commits', () => Array.from({ length: 1000 }, (_, index) => ask('put', [], { commandId: `id-${index}` }))],
])('once a document is full of %s, the rest wait', (_, fill) => {
  const filling = fill();
  const { told, commits } = planned([...filling, ask('put', [1])]);
  expect([commits.length, told.at(-1)]).toEqual([filling.length, 'waits']);
});

test('an event that its own aggregate cannot apply fails the whole plan, naming its command', () => {
  const unlucky = ask('put', [UNLUCKY]);
  const planning = () => planned([ask('put', [1]), unlucky]);
  expect(planning).toThrow(EvolveFailure);
  expect(planning).toThrow(expect.objectContaining({ request: unlucky, cause: new Error('Unlucky.') }));
});
