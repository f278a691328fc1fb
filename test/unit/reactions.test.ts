import { afterEach, describe, expect, test } from '@jest/globals';
import {
  command,
  defineAggregate,
  defineModule,
  defineProvider,
  defineReaction,
  defineSetting,
  defineTopic,
  postJson,
  rejected,
  type Effects,
  type Module,
} from 'tidemark';
import { simulate, type Simulation } from 'tidemark/testing';
import { z } from 'zod';
import { providerClient } from '../../src/reactions/calls.js';
import { StandIn } from '../../src/local-servers/stand-in.js';
import { verdict } from '../../src/reactions/verdict.js';

const nothing = z.object({});
const bell = defineAggregate({
  name: 'bell',
  events: { Pressed: nothing, Rang: nothing },
  initial: () => null,
  evolve: {},
  commands: {
    press: command(nothing, () => [{ type: 'Pressed', data: {} }]),
    ring: command(z.void(), () => [{ type: 'Rang', data: {} }]),
    ringOn: command(z.object({ day: z.date() }), () => [{ type: 'Rang', data: {} }]),
    jam: command(nothing, () => {
      throw rejected('JAMMED', 'It is jammed.');
    }),
  },
});
const ring = bell.commands.ring('b', undefined);
const routes = { '/chimes': () => ({ ok: true }) };
const chimes = defineProvider({ name: 'chimes', setting: 'CHIMES_URL', standIn: routes });
const chime = postJson('/chimes', {}, z.object({ ok: z.boolean() }));

let sim: Simulation | undefined;
afterEach(() => sim?.close());

async function start(handler: (effects: Effects) => unknown, more: Partial<Module> = {}): Promise<Simulation> {
  const reaction = defineReaction({ name: 'answer', from: bell, on: { Pressed: (_, effects) => handler(effects) } });
  return (sim = await simulate({
    modules: [defineModule({ name: 'door', aggregates: [bell], reactions: [reaction], ...more })],
  }));
}

const press = () => sim!.send(bell.commands.press('b', {}));
const rings = () => sim!.events(bell, 'b').filter(({ type }) => type === 'Rang');

describe('a timer', () => {
  test('fires at its time, once, in place of an earlier one with its key', async () => {
    await start(({ setTimer }) => setTimer('k', 1000, ring));
    await press();
    await sim!.advance(600);
    const [pressed] = (await press()).events;
    await sim!.advance(999);
    expect(rings()).toEqual([]);
    await sim!.advance(60_000);
    expect(rings()).toMatchObject([{ time: '2030-01-01T00:00:01.600Z', causationId: pressed!.id }]);
  });

  test('does not fire once it is cancelled', async () => {
    let presses = 0;
    await start(({ setTimer, cancelTimer }) => (presses++ === 0 ? setTimer('k', 1000, ring) : cancelTimer('k')));
    await press();
    await press();
    await sim!.advance(60_000);
    expect(rings()).toEqual([]);
  });
});

describe('a handler that runs again', () => {
  test('repeats neither its commands nor its calls', async () => {
    let runs = 0;
    await start(
      async ({ send, call }) => {
        await Promise.all([send(ring), send(ring), call(chimes, chime)]);
        if (++runs < 3) throw new Error('Not yet.');
      },
      { providers: [chimes] },
    );
    await press();
    expect([runs, rings().length, sim!.standIn(chimes).requests]).toEqual([3, 2, 1]);
  });

  test('still makes a call whose outage it caught', async () => {
    await start(({ call }) => call(chimes, chime).catch(() => undefined), { providers: [chimes] });
    sim!.standIn(chimes).setMode('fail');
    await press();
    sim!.standIn(chimes).setMode('normal');
    await sim!.advance(0);
    expect(sim!.standIn(chimes).ledger).toHaveLength(1);
  });

  test('waits twice as long each time, up to 15 seconds', () => {
    for (const [attempts, longest] of [
      [0, 200],
      [1, 400],
      [4, 3200],
      [5000, 15_000],
    ] as const) {
      const { retryInMs } = verdict(new Error('No.'), { attempts, failures: 0 }, 5);
      expect(retryInMs).toBeGreaterThanOrEqual(longest / 2);
      expect(retryInMs).toBeLessThanOrEqual(longest);
    }
  });
});

describe('a provider', () => {
  test('that hangs is given up at its timeout, as an outage', async () => {
    const client = providerClient({ ...chimes, timeoutMs: 20 }, 'unused');
    await expect(client('k', () => new Promise(() => undefined))).rejects.toMatchObject({ code: 'UNAVAILABLE' });
  });

  test('that has failed 20 times running is left alone', async () => {
    const client = providerClient(chimes, 'unused');
    let calls = 0;
    const failing = () => Promise.reject(new Error(`Failure ${++calls}.`));
    for (let index = 0; index < 25; index++) await client('k', failing).catch(() => undefined);
    expect(calls).toBe(20);
  });

  test('that answers 404, or with something else than expected, has failed for good', async () => {
    const standIn = await new StandIn(routes).listen();
    const client = providerClient(chimes, standIn.url);
    const calls = [postJson('/gongs', {}, nothing), postJson('/chimes', {}, z.object({ ok: z.string() }))];
    const errors = await Promise.all(calls.map((call) => client('k', call).catch(String)));
    await standIn.close();
    expect(errors).toEqual([
      'FinalError: POST /gongs was answered with 404.',
      expect.stringContaining('FinalError: The answer to POST /chimes does not fit at ok'),
    ]);
  });
});

describe('misuse', () => {
  const topic = defineTopic({ name: 'rings', format: 'json', schema: nothing });

  test.each<[string, (effects: Effects) => unknown]>([
    [
      'A reaction calls the provider chimes. Add it to the providers of the module door.',
      ({ call }) => call(chimes, chime),
    ],
    [
      'A reaction reads VOLUME. Add it to the settings of the module door.',
      ({ setting }) => setting(defineSetting('VOLUME', z.string())),
    ],
    ['The reaction answer publishes to rings. Add that topic to its publishes.', ({ publish }) => publish(topic, {})],
    ["A timer's key: expected text of 1 to 256 characters that is not blank.", ({ setTimer }) => setTimer('', 1, ring)],
    ["Expected a timer's delay in milliseconds; got NaN.", ({ setTimer }) => setTimer('k', NaN, ring)],
    [
      'day: Invalid input: expected date, received string',
      ({ setTimer }) => setTimer('k', 1, bell.commands.ringOn('b', { day: new Date() })),
    ],
    ['It is jammed.', ({ send }) => send(bell.commands.jam('b', {}))],
  ])('in a handler is thrown as: %s', async (message, handler) => {
    await start(handler);
    await expect(press()).rejects.toThrow(message);
  });

  test('of a definition is refused at once', () => {
    expect(() => defineReaction({ name: 'answer', from: bell, attempts: 0, on: {} })).toThrow(
      'Expected the attempts of the reaction answer to be a whole number above 0; got 0.',
    );
    // @ts-expect-error -- the bell has no such event
    expect(() => defineReaction({ name: 'answer', from: bell, on: { Knocked: () => undefined } })).toThrow('Knocked');
    expect(() => defineProvider({ name: 'chimes', setting: 'URL', timeoutMs: Infinity })).toThrow(
      'Expected the timeoutMs of the provider chimes to be 1 to 2147483647; got Infinity.',
    );
    expect(() => defineSetting('a b', z.string())).toThrow(
      'Expected a setting\'s name to be that of an environment variable; got "a b".',
    );
  });

  test('of the simulation is refused', async () => {
    const simulation = await start(() => undefined);
    expect(() => simulation.pause('dor')).toThrow('There is no module named "dor"; expected one of door.');
    await expect(simulation.advance(-1)).rejects.toThrow('Expected 0 or more milliseconds; got -1.');
  });
});
