import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import type { Command, Sent } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { z } from 'zod';
import { hive, hivesModule, resolver, WORK, type Script } from '../support/hives.js';
import { codesOf, logOf } from '../support/inspect.js';

const { fill, take, rename, settle } = hive.commands;
const ANN = { sub: 'ann', roles: [] };

let app: TestApp;
let second: TestApp;
/** A stream and an Idempotency-Key of the test's own. */
let id: string;
let key: string;

beforeAll(async () => {
  app = await startTestApp({ modules: [hivesModule], roles: ['gateway'], env: { LOG_LEVEL: 'silent' } });
  second = await app.another();
});
afterAll(() => app.dispose());
beforeEach(() => void ([id, key] = [randomUUID(), randomUUID()]));

async function request(script: Script, variables = {}, { at = app, sub = 'ann', document = WORK } = {}) {
  resolver.script = script;
  const response = await at.request(
    document,
    { id, ...variables },
    { as: { sub }, headers: { 'idempotency-key': key } },
  );
  return { codes: codesOf(response), result: JSON.parse(response.data?.work ?? 'null') };
}

/** The data of the events that match, in the order of storing. */
async function dataOf(filter: object): Promise<any[]> {
  const documents = await (await logOf(app, 'hive')).find(filter, { sort: { first: 1, _id: 1 } }).toArray();
  return documents.flatMap(({ commits }) =>
    commits.flatMap(({ events }) => events.map(({ data }) => JSON.parse(data))),
  );
}

const jarsIn = async (stream = id) => (await dataOf({ stream: `hive/${stream}` })).map(({ jars }) => jars);
const underKey = () => dataOf({ 'commits.commandId': `${key}/work` });
const brief = ({ receipt, events }: Sent<any>) => ({
  ...receipt,
  token: undefined,
  data: events.map(({ data }) => data),
});
const asReplayed = (results: object[]) => results.map((result) => ({ ...result, replayed: true }));

const inTurn =
  (...commands: Command<any>[]): Script =>
  async (send) => {
    const results = [];
    for (const command of commands) results.push(brief(await send(command)));
    return results;
  };

const sideBySide =
  (...commands: Command<any>[]): Script =>
  async (send) =>
    (await Promise.all(commands.map((command) => send(command)))).map(brief);

const thenFail =
  (script: Script): Script =>
  async (...args) => {
    await script(...args);
    throw new Error('The resolver broke off.');
  };

describe.each([
  ['in turn', inTurn],
  ['side by side', sideBySide],
])('several sends %s', (_, sending) => {
  const kinds: [string, () => Command<any>[]][] = [
    ['equal commands', () => [5, 5, 5].map((jars) => fill(id, { jars }))],
    ['different commands', () => [fill(id, { jars: 3 }), take(id, { jars: 1 }), fill(id, { jars: 4 })]],
    ['commands on several streams', () => ['a', 'b', 'a'].map((end) => fill(id + end, { jars: 1 }))],
    ['creates', () => ['a', 'a', 'b'].map((name) => settle({ name }))],
  ];

  test.each(kinds)('%s each take effect once', async (_, commands) => {
    const { codes, result } = await request(sending(...commands()));
    expect(codes).toEqual([]);
    expect(new Set(result.map(({ streamId, version }) => `${streamId}@${version}`)).size).toBe(3);
    expect((await request(sending(...commands()), {}, { at: second })).result).toEqual(asReplayed(result));
    expect(await underKey()).toHaveLength(3);
  });

  test.each(kinds)('a repeat completes %s of which one was stored', async (_, commands) => {
    await request(thenFail(sending(commands()[0]!)));
    const { result } = await request(sending(...commands()));
    expect(result.map(({ replayed }) => replayed)).toEqual([true, false, false]);
    expect(await underKey()).toHaveLength(3);
  });

  test('a commandId argument covers them all', async () => {
    const script = sending(fill(id, { jars: 5 }), fill(id, { jars: 5 }));
    for (key of ['one', 'two']) expect((await request(script, { commandId: 'given' })).codes).toEqual([]);
    expect(await jarsIn()).toEqual([5, 5]);
  });

  test('expectedVersion is checked once, and a conflict stops them all', async () => {
    await app.send(fill(id, { jars: 9 }));
    const script = sending(take(id, { jars: 1 }), take(id, { jars: 2 }), fill(`${id}b`, { jars: 3 }));
    expect((await request(script, { expectedVersion: 0 })).codes).toEqual(['VERSION_CONFLICT']);
    expect(await underKey()).toEqual([]);
    for (const at of [app, second]) expect((await request(script, { expectedVersion: 1 }, { at })).codes).toEqual([]);
    expect([await jarsIn(), await jarsIn(`${id}b`)]).toEqual([[9, -1, -2], [3]]);
  });

  test('a refused command is decided again on the repeat, and those after it are not stored twice', async () => {
    const script: Script = (send, args) =>
      sending(take(id, { jars: 50 }), fill(id, { jars: 1, note: randomUUID() }))(
        Object.assign((command) => send(command).catch(() => ({ receipt: {}, events: [] })), send) as any,
        args,
      );
    await request(script);
    await request(script);
    expect(await jarsIn()).toEqual([1]);
    await app.send(fill(id, { jars: 200 }));
    await request(script);
    await request(script);
    expect(await jarsIn()).toEqual([1, 200, -50]);
  });
});

describe('commands on streams that the same resolver has created', () => {
  const settleAndFill =
    (names: string[], fills = 3): Script =>
    async (send) => {
      const hives = names.map(async (name) => {
        const settled = await send(settle({ name }));
        const results = [brief(settled)];
        for (let jars = 1; jars <= fills; jars++)
          results.push(brief(await send(fill(settled.receipt.streamId, { jars }))));
        return results;
      });
      return Promise.all(hives);
    };

  test('each take effect once, in whatever order a repeat creates them', async () => {
    const { codes, result } = await request(settleAndFill(['a', 'b', 'c']));
    expect(codes).toEqual([]);
    const repeat = await request(settleAndFill(['c', 'b', 'a']), {}, { at: second });
    expect(repeat.result).toEqual(result.map(asReplayed).reverse());
    for (const [{ streamId }] of result) expect((await jarsIn(streamId)).slice(1)).toEqual([1, 2, 3]);
  });

  test.each([0, 1, 2])('are completed by a repeat if %d of them were stored', async (stored) => {
    await request(thenFail(settleAndFill(['a', 'b'], stored)));
    const { result } = await request(settleAndFill(['a', 'b']));
    for (const sent of result)
      expect(sent.map(({ replayed }) => replayed)).toEqual([0, 1, 2, 3].map((nth) => nth <= stored));
    expect(await underKey()).toHaveLength(8);
  });

  test('take effect once when two gateways get the request at the same time', async () => {
    const script = settleAndFill(['a']);
    const answers = await Promise.all([app, second].map((at) => request(script, {}, { at })));
    expect(answers.flatMap(({ codes }) => codes)).toEqual([]);
    expect(await underKey()).toHaveLength(4);
  });

  test("but another request may not use the create's id on its stream", async () => {
    const { result } = await request(inTurn(settle({ name: 'a' })));
    [{ streamId: id }] = result;
    expect((await request(inTurn(fill(id, { jars: 1 })))).codes).toEqual(['COMMAND_ID_REUSED']);
  });
});

describe('a repeat whose sends come in another order', () => {
  const kinds: [string, () => Command<any>[]][] = [
    ['on one stream', () => [1, 2, 3].map((jars) => fill(id, { jars }))],
    ['on several', () => ['a', 'b', 'c'].map((end) => fill(id + end, { jars: 1 }))],
    ['creates', () => ['a', 'b', 'c'].map((name) => settle({ name }))],
  ];

  test.each(kinds)('gives each its own first result: %s', async (_, commands) => {
    const { result } = await request(sideBySide(...commands()));
    expect((await request(sideBySide(...commands().reverse()))).result).toEqual(asReplayed(result.reverse()));
  });

  test.each(kinds)('completes those that are missing: %s', async (_, commands) => {
    await request(thenFail(sideBySide(commands()[0]!)));
    const { result } = await request(sideBySide(...commands().reverse()));
    expect(result.map(({ replayed }) => replayed)).toEqual([false, false, true]);
    expect(await underKey()).toHaveLength(3);
  });

  test('keeps the order of those that it completes', async () => {
    await request(thenFail(sideBySide(fill(id, { jars: 1 }))));
    await request(sideBySide(fill(id, { jars: 9 }), fill(id, { jars: 1 }), take(id, { jars: 10 })));
    expect(await jarsIn()).toEqual([1, 9, -10]);
  });

  test('tells its commands apart by what the caller sent, when each has made-up input', async () => {
    const noted = (...amounts: number[]) =>
      sideBySide(...amounts.map((jars) => fill(id, { jars, note: randomUUID() })));
    await request(thenFail(noted(1)), { jars: [1, 2] });
    await request(noted(2, 1), { jars: [1, 2] });
    expect(await jarsIn()).toEqual([1, 2]);
  });

  test('asks to be repeated if a send came too late for its own result, and still stores each once', async () => {
    const [one, two] = [fill(id, { jars: 1 }), fill(id, { jars: 2 })];
    await request(thenFail(inTurn(one)));
    expect((await request(inTurn(two, one))).codes).toEqual(['OUTCOME_UNKNOWN']);
    expect((await request(inTurn(two, one))).result).toMatchObject([{ version: 2 }, { version: 1 }]);
    expect(await jarsIn()).toEqual([1, 2]);
  });

  test('is not held to expectedVersion once it has begun', async () => {
    await app.send(fill(id, { jars: 9 }));
    const [from, to] = [take(id, { jars: 1 }), fill(`${id}b`, { jars: 1 })];
    await request(thenFail(sideBySide(from)), { expectedVersion: 1 });
    expect((await request(sideBySide(to, from), { expectedVersion: 1 })).codes).toEqual([]);
    expect(await underKey()).toHaveLength(2);
  });
});

test('a command that made no events is replayed, though it would now make one', async () => {
  await app.send(rename(id, { name: 'A' }));
  const script = inTurn(rename(id, { name: 'A' }));
  const { result } = await request(script);
  await app.send(rename(id, { name: 'B' }));
  expect((await request(script, {}, { at: second })).result).toEqual(asReplayed(result));
  expect(await dataOf({ stream: `hive/${id}` })).toEqual([{ name: 'A' }, { name: 'B' }]);
});

describe('a repeat is judged by what the caller sent', () => {
  test.each<[string, () => Command<any>]>([
    ['makes up input', () => fill(id, { jars: 1, note: randomUUID() })],
    ['makes up the input of a create', () => settle({ name: randomUUID() })],
    ["makes up the stream's id", () => fill(randomUUID(), { jars: 1 })],
  ])('when the resolver %s', async (_, commandOf) => {
    const { result } = await request(inTurn(commandOf()));
    expect((await request(inTurn(commandOf()), {}, { at: second })).result).toEqual(asReplayed(result));
    expect(await underKey()).toHaveLength(1);
  });

  test('but a resolver that picks another command is refused, and told of both', async () => {
    await request(inTurn(rename(id, { name: 'A' })));
    const { result } = await request((send) =>
      send(fill(id, { jars: 1 })).catch(({ code, message }) => ({ code, message })),
    );
    expect(result).toEqual({
      code: 'COMMAND_ID_REUSED',
      message: `The command id ${key}/work was already used for the command rename, and this repeat sends fill without it. A repeat must send the same commands.`,
    });
    expect(await underKey()).toEqual([{ name: 'A' }]);
  });

  test.each<[string, () => string]>([
    ['that the caller named', () => id],
    ['that it fetched', () => `${id}-fetched`],
  ])(
    'but a resolver that skips a stored command on a stream %s is refused until it sends both',
    async (_, streamId) => {
      const [open, deposit] = [rename(streamId(), { name: 'A' }), fill(streamId(), { jars: 1 })];
      await request(thenFail(inTurn(open)));
      expect((await request(inTurn(deposit), {}, { at: second })).codes).toEqual(['COMMAND_ID_REUSED']);
      expect((await request(inTurn(open, deposit))).result).toMatchObject([{ replayed: true }, { replayed: false }]);
      expect((await request(inTurn(deposit))).result).toMatchObject([{ replayed: true, version: 2 }]);
      expect(await underKey()).toMatchObject([{ name: 'A' }, { jars: 1 }]);
    },
  );

  test('and a new command is carried out if one that runs beside it claims what is stored', async () => {
    await request(thenFail(inTurn(fill(id, { jars: 1 }))), { jars: [1, 2] });
    const { result } = await request(sideBySide(rename(id, { name: 'A' }), fill(id, { jars: 2 })), { jars: [1, 2] });
    expect(result).toMatchObject([{ replayed: false, data: [{ name: 'A' }] }, { replayed: true }]);
    expect(await underKey()).toHaveLength(2);
  });

  test.each<[string, () => string, () => TestApp]>([
    ['on two gateways', () => id, () => second],
    ['that make up their streams', randomUUID, () => app],
  ])('when copies run at once %s', async (_, streamId, other) => {
    const script: Script = (...args) =>
      inTurn(...[1, 2].map((jars) => fill(streamId(), { jars, note: randomUUID() })))(...args);
    const answers = await Promise.all([app, other(), app].map((at) => request(script, { jars: [1, 2] }, { at })));
    expect(new Set(answers.map(({ result }) => JSON.stringify(asReplayed(result)))).size).toBe(1);
    expect(await underKey()).toHaveLength(2);
  });

  test('so other arguments are refused, even if they lead to the same command', async () => {
    await request(inTurn(fill(id, { jars: 1 })), { jars: [1] });
    for (const jars of [1, 2]) {
      expect((await request(inTurn(fill(id, { jars })), { jars: [2] })).codes).toEqual(['COMMAND_ID_REUSED']);
    }
    expect(await jarsIn()).toEqual([1]);
  });
});

test('send.id is a UUID that changes only with the caller and their id', async () => {
  const idOf = async (options = {}) => (await request((send) => Promise.resolve(send.id), {}, options)).result;
  const first = z.uuidv4().parse(await idOf());
  expect(await idOf({ at: second })).toBe(first);
  expect(await idOf({ sub: 'bob' })).not.toBe(first);
  key = randomUUID();
  expect(await idOf()).not.toBe(first);
  expect((await app.data(WORK, { id })).work).not.toBe((await app.data(WORK, { id })).work);
});

describe('fields within a namespace', () => {
  const document = `mutation ($id: ID!) { a: apiary(id: $id) { ...work } b: apiary(id: $id) { ...work } }
    fragment work on Apiary { work(jars: [5]) }`;
  const script: Script = (send, args) => send(fill(args.id, { jars: 5 }));

  test('each have their own id', async () => {
    // The later runs are compiled.
    for (let run = 0; run < 5; run++) expect((await request(script, {}, { document })).codes).toEqual([]);
    expect(await jarsIn()).toEqual([5, 5]);
  });

  test("are told apart by their parents' arguments", async () => {
    for (id of [`${id}a`, `${id}b`]) {
      await request(script, {}, { document });
      expect(await jarsIn()).toEqual([5, 5]);
    }
  });

  test('replay what was stored under the name of the field alone', async () => {
    await app.app.engine.commands.send(fill(id, { jars: 5 }), { actor: ANN, commandId: `${key}/work` });
    for (const at of [app, second]) await request(script, {}, { at, document });
    expect(await jarsIn()).toEqual([5, 5]);
  });
});

describe('an id that was stored without what the caller sent', () => {
  const storeBare = (command: Command<any>) =>
    app.app.engine.commands.send(command, { actor: ANN, commandId: `${key}/work` });

  test('replays, and the sends that it lacks are completed', async () => {
    const commands = [fill(id, { jars: 1 }), fill(id, { jars: 2 }), settle({ name: 'a' }), settle({ name: 'b' })];
    await Promise.all([commands[0]!, commands[2]!].map(storeBare));
    const { result } = await request(sideBySide(...commands.reverse()));
    expect(result.map(({ replayed }) => replayed)).toEqual([false, true, false, true]);
    expect(await underKey()).toHaveLength(4);
  });

  test('refuses another command', async () => {
    await storeBare(fill(id, { jars: 1 }));
    expect((await request(inTurn(fill(id, { jars: 2 })))).codes).toEqual(['COMMAND_ID_REUSED']);
  });
});

test('a decide that changes its state changes nothing for the next command or a snapshot', async () => {
  await Promise.all(Array.from({ length: 100 }, () => app.send(fill(id, { jars: 1 }))));
  // The first gives the state 1,000 jars, as its event will too. The second leaves it far below zero, and is refused.
  await app.send(take(id, { jars: -1000 }));
  const [refusal] = await Promise.allSettled([
    app.send(take(id, { jars: 5000 })),
    ...Array.from({ length: 100 }, () => app.send(fill(id, { jars: 1 }))),
  ]);
  expect(refusal).toMatchObject({ reason: { extensions: { details: { jars: -3900 } } } });
  const snapshots = await app.app.engine.logOf('hive').database.collection<any>('snapshots')();
  await eventually(async () => expect(await snapshots.findOne({ _id: `hive/${id}` })).not.toBeNull());
  for (const at of [app, second]) {
    await expect(at.send(take(id, { jars: 1201 }))).rejects.toMatchObject({ extensions: { details: { jars: -1 } } });
  }
});
