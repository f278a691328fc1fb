import { afterEach, expect, test } from '@jest/globals';
import { command, defineAggregate, defineModule, defineProjection, defineReaction, defineTopic } from 'tidemark';
import { eventually, startTestApp } from 'tidemark/testing';
import { z } from 'zod';
import { liveRows } from '../support/harbour.js';
import { admin, SERVING, SLOW_MS } from '../support/ledger.js';
import { book } from '../support/stepping.js';
import { brokersOf, produce } from '../support/messaging.js';

const books = defineAggregate({
  ...book,
  initial: () => ({}),
  evolve: {},
  commands: { record: command(z.array(z.any()), (_, events) => events) },
});

let app;
afterEach(() => app?.dispose());

async function start(projection, roles = SERVING) {
  const modules = [defineModule({ name: 'library', aggregates: [books], projections: [projection] })];
  app = await startTestApp({ modules, roles, env: { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' } });
}

const letters = async () => (await admin(app, '{ deadLetters { key version retrying cause } }')).deadLetters;

test('rows that one event filled stay apart, live, in the reconciler and in a rebuild', async () => {
  await start(
    defineProjection({
      name: 'shelves',
      version: 1,
      from: book,
      initial: () => ({ tags: [] }),
      evolve: {
        Shelved: { key: ({ shelves }) => shelves, fold: (row, { tags }) => Object.assign(row, { tags }) },
        Tagged: { key: ({ shelf }) => shelf, fold: (row, { tag }) => (row.tags.push(tag), row) },
      },
    }),
  );
  await app.send(
    books.commands.record('emma', [
      { type: 'Shelved', data: { shelves: ['a', 'b'], tags: ['old'] } },
      { type: 'Tagged', data: { shelf: 'a', tag: 'new' } },
    ]),
  );
  await app.caughtUp();
  const expected = { a: { tags: ['old', 'new'] }, b: { tags: ['old'] } };
  expect(await liveRows(app, 'shelves')).toEqual(expected);
  expect(await admin(app, 'mutation { reconcile { drift } }')).toEqual({ reconcile: { drift: 0 } });

  const { generation } = (await admin(app, 'mutation { rebuild(projection: "shelves") { generation } }')).rebuild;
  const { board } = app.app.engine;
  await eventually(async () => expect((await board.readControl('shelves')).live.generation).toBe(generation), SLOW_MS);
  expect(await liveRows(app, 'shelves')).toEqual(expected);
});

test('a fold that gives Infinity is parked at that event, though the next in its batch would mend the row', async () => {
  await start(
    defineProjection({
      name: 'paces',
      version: 1,
      from: book,
      initial: () => ({ pace: 0 }),
      evolve: { Read: (_row, _data, { version }) => ({ pace: 6 / (2 - version) }) },
    }),
  );
  await app.send(books.commands.record('emma', Array(3).fill({ type: 'Read', data: {} })));
  await app.caughtUp();
  const cause = 'Expected the row to be plain JSON; it holds Infinity at pace.';
  expect(await letters()).toEqual([{ key: 'book/emma', version: 2, retrying: false, cause }]);
  expect(await liveRows(app, 'paces')).toEqual({ emma: { pace: 6 } });
});

test("a topic's record is whole for each row and each try, and a rounded number is a dead letter", async () => {
  const schema = z.object({ desks: z.array(z.string()), fines: z.array(z.number()) });
  const returns = defineTopic({ name: 'returns', format: 'json', schema });
  const fold = (row, { fines }) => {
    row.fines.push(...fines.splice(0));
    if (row.fines.includes(-1)) throw new Error('A fine cannot be negative.');
    return row;
  };
  const evolve = { returns: { key: ({ desks }) => desks, fold } };
  await start(defineProjection({ name: 'desks', version: 1, from: returns, initial: () => ({ fines: [] }), evolve }), [
    'gateway',
  ]);
  const values = [
    '{"desks":["a","b"],"fines":[1],"trace":9007199254740993}',
    '{"desks":["a"],"fines":[-1]}',
    '{"desks":["a"],"fines":[9007199254740993]}',
    '{"desks":["b"],"fines":[2]}',
  ];
  await produce(
    app,
    'returns',
    values.map((value) => ({ value })),
  );
  await app.another({ roles: ['projector'] });
  await eventually(async () => expect(await letters()).toHaveLength(2), 30_000);
  expect((await letters()).map(({ cause }) => cause).toSorted()).toEqual([
    'A fine cannot be negative.',
    expect.stringContaining('at fines[0]: a JavaScript number cannot hold 9007199254740993 exactly'),
  ]);
  expect(await liveRows(app, 'desks')).toEqual({ a: { fines: [1] }, b: { fines: [1, 2] } });
});

test("a reaction that changes a topic's record and fails finds it whole at the next try", async () => {
  const holds = defineTopic({ name: 'holds', format: 'json', schema: z.object({ titles: z.array(z.string()) }) });
  const seen = [];
  const take = ({ titles }) => {
    if (seen.push(titles.splice(0)) === 1) throw new Error('This time only.');
  };
  const reactions = [defineReaction({ name: 'fetching', from: holds, on: { holds: take } })];
  const env = { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' };
  app = await startTestApp({ modules: [defineModule({ name: 'library', reactions })], roles: ['reactor'], env });
  await eventually(async () => expect(await brokersOf(app).groups()).toContain('reactor.fetching'), SLOW_MS);
  await produce(app, 'holds', [{ value: '{"titles":["Emma"]}' }]);
  await eventually(() => expect(seen).toHaveLength(2), SLOW_MS);
  expect(seen).toEqual([['Emma'], ['Emma']]);
});
