import { isDeepStrictEqual } from 'node:util';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { command, defineAggregate, defineModule, rejected, stateOf, type Aggregate } from 'tidemark';
import { given, simulate } from 'tidemark/testing';
import { z } from 'zod';

const events = { Stored: z.object({ crates: z.array(z.int()) }), Seen: z.object({ text: z.string() }) };
const nothing = z.object({});

/** A cellar whose `spoil` does something to the state, and whose `look` says what the next command finds. */
function cellarOf<State>(
  initial: () => State,
  spoil: (state: State) => unknown,
  show: (state: State) => unknown,
  store: (state: State, crates: number[]) => unknown = () => undefined,
) {
  const seen = (value: unknown) => [{ type: 'Seen' as const, data: { text: JSON.stringify(value ?? null) } }];
  return defineAggregate({
    name: 'cellar',
    events,
    initial,
    evolve: { Stored: (state, { crates }) => (store(state, crates), state) },
    commands: {
      store: command(events.Stored, (_, data) => [{ type: 'Stored', data }]),
      spoil: command(z.object({ refuse: z.boolean() }), (state: State, { refuse }) => {
        spoil(state);
        if (refuse) throw rejected('NO', 'No.');
        return seen(show(state));
      }),
      look: command(nothing, (state: State) => seen(show(state))),
    },
  });
}

async function start(aggregate: Aggregate<any, any>) {
  const world = await simulate({ modules: [defineModule({ name: 'cellars', aggregates: [aggregate] })] });
  await world.close();
  const seen = async (sent: any) => JSON.parse(((await world.send(sent)).events[0]!.data as any).text);
  return { world, seen };
}

class Rack {
  bottles = [1];
  add() {
    this.bottles.push(2);
  }
}

class Safe {
  #bottles = 1;
  add() {
    this.#bottles++;
  }
  get bottles() {
    return this.#bottles;
  }
}

const hidden = new WeakMap<object, { bottles: number }>();
class Vault {
  constructor() {
    hidden.set(this, { bottles: 1 });
  }
  inside() {
    return hidden.get(this)!;
  }
}

function tally() {
  let bottles = 1;
  return { add: () => bottles++, count: () => bottles };
}

test.each<[string, () => any, (state: any) => unknown, (state: any) => unknown]>([
  ['a nested field', () => ({ a: { b: 1 } }), (s) => s.a.b++, (s) => s],
  ['a deleted field', () => ({ a: 1, b: 2 }), (s) => delete s.a, (s) => s],
  ['a sorted array', () => ({ years: [3, 1, 2] }), (s) => s.years.sort(), (s) => s],
  ['an item of an array', () => [{ n: 1 }], (s) => s.forEach((item: any) => item.n++), (s) => s],
  ['a Map', () => new Map([['a', 1]]), (s) => s.set('a', 2).set('b', 3), (s) => [s.size, ...s]],
  ["a Map's value", () => new Map([['a', { n: 1 }]]), (s) => s.get('a').n++, (s) => [...s]],
  ['a Set', () => new Set([{ n: 1 }]), (s) => [...s.add(2)].map((item: any) => item.n && item.n++), (s) => [...s]],
  ['a Date', () => ({ at: new Date(0) }), (s) => s.at.setTime(5), (s) => s.at.getTime()],
  ['bytes', () => ({ label: Buffer.from('a') }), (s) => s.label.fill(98), (s) => s.label.toString()],
  ['a class instance', () => new Rack(), (s) => s.add(), (s) => [s instanceof Rack, s]],
  ['a private field', () => ({ safe: new Safe() }), (s) => s.safe.add(), (s) => s.safe.bottles],
  ['a field in a WeakMap', () => new Vault(), (s) => s.inside().bottles++, (s) => s.inside().bottles],
  ['a closure', tally, (s) => s.add(), (s) => s.count()],
  ['what it also clones', () => ({ a: [1] }), (s) => s.a.push(structuredClone(s)), (s) => s],
])('a decide that changes %s sees its change, and the next command does not', async (_, initial, spoil, show) => {
  const cellar = cellarOf(initial, spoil, show);
  const { world, seen } = await start(cellar);
  const plain = initial();
  const before = JSON.parse(JSON.stringify(show(plain)));
  spoil(plain);
  const text = JSON.stringify(show(plain));

  expect(await seen(cellar.commands.spoil('c', { refuse: false }))).toEqual(JSON.parse(text));
  expect(await seen(cellar.commands.look('c', {}))).toEqual(before);
  await expect(world.send(cellar.commands.spoil('c', { refuse: true }))).rejects.toMatchObject({ code: 'REJECTED' });
  expect(await seen(cellar.commands.look('c', {}))).toEqual(before);
  given(cellar)
    .when(cellar.commands.spoil('c', { refuse: false }))
    .thenEvents([{ type: 'Seen', data: { text } }]);
});

test('any run of changes gives a decide what it would give on the state itself', async () => {
  const initial = () => {
    const shared = { n: 0 };
    return {
      list: [shared, { n: 1 }],
      byName: { 1: shared, b: { n: 2 } },
      map: new Map([['a', shared]]),
      set: new Set([shared]),
    };
  };
  const steps: ((state: any, key: string) => unknown)[] = [
    (s) => s.list.push({ n: 7 }),
    (s) => s.list.shift(),
    (s) => s.list.reverse().length,
    (s) => s.list.splice(1, 1, s.byName.b ?? { n: 9 }),
    (s) => s.list[0] && s.list[0].n++,
    (s) => s.list.indexOf(s.map.get('a')),
    (s, key) => (s.byName[key] = s.list[0]),
    (s, key) => [delete s.byName[key], key in s.byName],
    (s, key) => s.map.set(key, s.list.at(-1)).size,
    (s, key) => s.map.delete(key),
    (s, key) => s.map.get(key) && s.map.get(key).n++,
    (s) => [s.set.has(s.list[0]), s.set.add(s.list[0]).size],
    (s) => s.set.delete(s.list[0]),
    (s) => [s.map.clear(), s.map.size],
    (s) =>
      s.map.forEach((_: unknown, key: string, map: any) => key === 'a' && map.delete(key) && map.set('b', { n: 5 })),
    (s) => [[...s.map.keys()], [...s.set.entries()], s.list.includes(s.byName[1])],
    (s) => isDeepStrictEqual(s.list, [{ n: 0 }, { n: 1 }]),
  ];
  const show = (s: any) => JSON.stringify([s.list, s.byName, [...s.map], [...s.set]]);
  const scripts = fc.array(fc.tuple(fc.nat(steps.length - 1), fc.constantFrom('a', 'b', '0', '1')), { maxLength: 12 });
  const property = fc.property(scripts, async (script) => {
    const play = (s: any) => script.map(([step, key]) => JSON.stringify(steps[step]!(s, key))).join() + show(s);
    const cellar = cellarOf(initial, () => undefined, play);
    const { seen } = await start(cellar);
    for (const run of [1, 2]) expect([run, await seen(cellar.commands.look('c', {}))]).toEqual([run, play(initial())]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('frozen constants and static members keep their identity in a decide', async () => {
  class Colour {
    static readonly RED = new Colour();
  }
  const DRY = Object.freeze({ sugar: 0 });
  const cellar = cellarOf(
    () => ({ colour: Colour.RED, taste: DRY }),
    () => undefined,
    ({ colour, taste }) => [colour === Colour.RED, taste === DRY],
  );
  expect(await (await start(cellar)).seen(cellar.commands.look('c', {}))).toEqual([true, true]);
});

const EMPTY = { crates: [] as number[] };
test.each([
  ['one object', () => EMPTY],
  ['one array in a new object', () => ({ ...EMPTY })],
])('streams do not share a state when initial returns %s', async (_, initial) => {
  const cellar = cellarOf(
    initial,
    String,
    ({ crates }) => crates,
    (state, crates) => state.crates.push(...crates),
  );
  const { world, seen } = await start(cellar);
  await world.send(cellar.commands.store('one', { crates: [4] }));
  expect(await seen(cellar.commands.look('two', {}))).toEqual([]);
  expect(given(cellar).state).toEqual({ crates: [] });
});

test("an evolve that keeps and changes an event's data changes no event", async () => {
  const cellar = cellarOf(
    () => ({ crates: [] as number[] }),
    String,
    ({ crates }) => crates,
    (state, crates) => (state.crates = crates).push(0),
  );
  const { world } = await start(cellar);
  const { events } = await world.send(cellar.commands.store('c', { crates: [4] }));
  expect(stateOf(cellar, events)).toEqual({ crates: [4, 0] });
  expect(events[0]!.data).toEqual({ crates: [4] });
});

test('an evolve that throws halfway leaves nothing behind in a simulation', async () => {
  const cellar = cellarOf(
    () => ({ crates: [] as number[] }),
    String,
    ({ crates }) => crates,
    (state, crates) => {
      if (state.crates.push(...crates) > 1) throw new Error('Full.');
    },
  );
  const { world, seen } = await start(cellar);
  await world.send(cellar.commands.store('c', { crates: [1] }));
  await expect(world.send(cellar.commands.store('c', { crates: [2] }))).rejects.toThrow();
  expect(await seen(cellar.commands.look('c', {}))).toEqual([1]);
});

test('an async decide is refused by name, and its rejection is not left unhandled', async () => {
  const late = command(nothing, (() => Promise.reject(new Error('Too late.'))) as unknown as () => []);
  const cellar = defineAggregate({ name: 'cellar', events, initial: () => 0, evolve: {}, commands: { late } });
  await expect((await start(cellar)).world.send(cellar.commands.late('c', {}))).rejects.toThrow(
    'Expected the command late of cellar to return an array of events. It cannot be async',
  );
});

test('a decide that uses one entry of a large Map does not visit the others', async () => {
  const bins = () => new Map(Array.from({ length: 100_000 }, (_, bin) => [bin, { bottles: 1 }]));
  let visits = 0;
  const watched = () =>
    bins().set(-1, new Proxy({ bottles: 1 }, { getPrototypeOf: () => (visits++, Object.prototype) }));
  const cellar = cellarOf(
    watched,
    (state) => state.set(5, { bottles: state.get(7)!.bottles++ }).delete(state.keys().next().value!),
    ({ size }) => size,
  );
  const { seen } = await start(cellar);
  await seen(cellar.commands.look('c', {}));
  visits = 0;
  expect(await seen(cellar.commands.spoil('c', { refuse: false }))).toBe(100_000);
  expect(visits).toBe(0);
});
