import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { command, defineAggregate, defineModule } from 'tidemark';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { z } from 'zod';

class Kiln {
  #firings = 0;
  fire(): number {
    return ++this.#firings;
  }
}

const events = { Fired: z.object({ firing: z.int(), facts: z.string().default('') }) };
const kiln = defineAggregate({
  name: 'kiln',
  events,
  initial: () => new Kiln(),
  evolve: { Fired: (state) => (state.fire(), state) },
  commands: {
    fire: command(z.object({}), (state) => [{ type: 'Fired', data: { firing: state.fire() } }]),
    unload: command(z.object({ pots: z.array(z.string()) }), (_, { pots }, { now, actor }) => {
      now.setTime(0);
      const facts = [pots.pop(), (actor.roles as string[]).pop()].join();
      return [{ type: 'Fired', data: { firing: 0, facts } }];
    }),
  },
});

let app: TestApp;
let second: TestApp;

beforeAll(async () => {
  app = await startTestApp({ modules: [defineModule({ name: 'kilns', aggregates: [kiln] })], roles: ['gateway'] });
  second = await app.another();
});
afterAll(() => app.dispose());

test('a decide that changes a private field of its state changes nothing for the next command', async () => {
  const fire = async (at: TestApp) => (await at.send(kiln.commands.fire('private', {}))).events[0]!.data.firing;
  expect([await fire(app), await fire(app), await fire(second), await fire(app)]).toEqual([1, 2, 3, 4]);
  expect(await Promise.all([fire(app), fire(app), fire(app)])).toEqual([5, 6, 7]);
});

test('a decide that is run again after a lost race gets its input, time and actor afresh', async () => {
  const unload = (at: TestApp) => at.send(kiln.commands.unload('raced', { pots: ['jug', 'bowl'] }));
  await unload(app);
  await unload(second);
  const [event] = (await unload(app)).events;
  expect(event).toMatchObject({ version: 3, data: { facts: 'bowl,admin' } });
  expect(Date.parse(event!.time)).toBeGreaterThan(0);
});
