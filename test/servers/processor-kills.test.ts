import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { text } from '../../modules/text/text.js';
import { wordCounts } from '../../modules/text/word-counts.js';
import { brokersOf, produce, scan, spawnReactor, untilRead } from '../support/messaging.js';
import { startShipped } from '../support/shipped.js';

const INPUT = 'streams-plaintext-input';
const LONG_MS = 600_000;

let app, running;
beforeEach(async () => {
  app = await startShipped(['text'], { roles: ['relay'], env: { KAFKA_PARTITIONS: '3' } });
  running = [];
});
afterEach(async () => {
  await Promise.allSettled(running.map((kill) => kill()));
  await app.dispose();
});

const spawn = () => running.push(spawnReactor(app, 'text'));
const killOldest = () => running.shift()();
const add = (counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1);
const sorted = (counts) => [...counts].sort(([a], [b]) => (a < b ? -1 : 1));

/** Waits until more has been written to the topic than it had at the call. */
async function untilGrown(topic, write = async () => {}) {
  await brokersOf(app).ensureTopic(topic);
  const size = async () => (await brokersOf(app).offsetRanges(topic)).reduce((sum, { high }) => sum + high, 0);
  const before = await size();
  await write();
  await eventually(async () => expect(await size()).toBeGreaterThan(before), LONG_MS);
}

async function tally(topic) {
  const counts = new Map();
  await scan(app, topic, ({ value }) => add(counts, String(value)));
  return counts;
}

test(
  'word counts equal an independent count of 100,000 lines after the processors are killed and rebalanced',
  async () => {
    let seed = 5;
    const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
    const vocabulary = Array.from(
      { length: 200 },
      (_, index) => `${['tide', 'ébb', 'волна', '潮'][index % 4]}${index}`,
    );
    const [words, lines] = [new Map(), new Map()];
    function write(count) {
      const records = Array.from({ length: count }, () => {
        const chosen = Array.from({ length: 1 + random(3) }, () => vocabulary[random(vocabulary.length)]);
        for (const word of chosen) add(words, word);
        const value = chosen.map((word) => (random(2) ? word.toUpperCase() : word)).join([' ', ', ', '—'][random(3)]);
        add(lines, value);
        return { value };
      });
      return produce(app, INPUT, records);
    }

    await app.another({ roles: ['projector'] });
    spawn();
    await untilGrown('streams-linesplit-output', () => write(40_000));
    await killOldest();
    spawn();
    await untilGrown('streams-linesplit-output', () => write(30_000));
    spawn();
    await untilGrown('streams-linesplit-output', () => write(30_000));
    await killOldest();

    for (const group of ['processor.pipe', 'processor.line-split']) await untilRead(app, group, INPUT, LONG_MS);
    await eventually(() => app.caughtUp(), LONG_MS);
    const rows = await (await app.app.rows.open(wordCounts)).loadRows(vocabulary);
    expect(sorted([...rows].map(([word, { data }]) => [word, data.count]))).toEqual(sorted(words));
    const copies = await eventually(async () => {
      const counts = await tally('streams-pipe-output');
      expect([...counts.values()].reduce((sum, count) => sum + count, 0)).toBeGreaterThanOrEqual(100_000);
      return counts;
    });
    expect(sorted(copies)).toEqual(sorted(lines));
  },
  LONG_MS,
);

test(
  'a reaction publishes each record once, though it is killed while it sends',
  async () => {
    const sent = new Map();
    function publish(count) {
      const texts = Array.from({ length: count }, (_, index) => `text ${sent.size + index}`);
      for (const one of texts) add(sent, one);
      return Promise.all(texts.map((one) => app.send(text.commands.publishText({ text: one }))));
    }
    const database = await app.app.engine.writeDatabase(app.app.engine.modules[0]).native();
    const outgoing = database.collection('outgoing');
    const stamps = outgoing.watch([{ $match: { operationType: 'update' } }]);
    await stamps.tryNext();

    await publish(500);
    spawn();
    // Its records are stamped just before their transaction begins.
    await stamps.next().finally(() => stamps.close());
    await killOldest();
    spawn();
    await untilGrown(INPUT, () => publish(500));
    await killOldest();
    spawn();

    await eventually(async () => expect((await tally(INPUT)).size).toBe(sent.size), LONG_MS);
    await untilRead(app, 'reactor.forward-text', 'text-events', LONG_MS);
    await eventually(async () => expect(await outgoing.countDocuments()).toBe(0), LONG_MS);
    expect(sorted(await tally(INPUT))).toEqual(sorted(sent));
  },
  LONG_MS,
);
