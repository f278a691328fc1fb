import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { eventually } from 'tidemark/testing';
import { z } from 'zod';
import { partitionOf } from '../../src/kafka/partitioner.js';
import { kafkaJava } from '../../src/local-servers/index.js';
import { brokersOf, recordsIn } from '../support/messaging.js';
import { keyboardAndCables } from '../support/order-input.js';
import { startShipped } from '../support/shipped.js';

const PLACE = 'mutation ($input: PlaceOrderInput!) { placeOrder(input: $input) { receipt { token } } }';
const SLOW_MS = 300_000;

/** CloudEvents 1.0: its required attributes, and its rules for the names and values of extensions. */
const cloudEvent = z
  .object({
    specversion: z.literal('1.0'),
    id: z.string().min(1),
    source: z.string().regex(/^[\w/-]+$/),
    type: z.string().min(1),
    subject: z.string().min(1),
    time: z.iso.datetime(),
    data: z.looseObject({}),
  })
  .catchall(z.union([z.string(), z.boolean(), z.int32()]))
  .refine((event) => Object.keys(event).every((name) => /^[a-z0-9]{1,20}$/.test(name)));

let app;
beforeAll(async () => void (app = await startShipped(['orders', 'text'])), SLOW_MS);
afterAll(() => app.dispose());

async function tool(name, topic, args, input = '') {
  const { java, classpath } = await kafkaJava();
  const jvm = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Dfile.encoding=UTF-8', '-cp', classpath];
  const target = ['--bootstrap-server', app.env.KAFKA_BROKERS, '--topic', brokersOf(app).prefix + topic];
  return (await execa(java, [...jvm, `org.apache.kafka.tools.${name}`, ...target, ...args], { input })).stdout;
}

/** The partition in which Java's producer puts each key. */
async function javaPartitions(topic, keys, partitions) {
  await brokersOf(app).ensureTopic(topic, { partitions });
  await tool(
    'ConsoleProducer',
    topic,
    ['--reader-property', 'parse.key=true'],
    keys.map((key) => `${key}\tx\n`).join(''),
  );
  return new Map((await recordsIn(app, topic)).map(({ key, partition }) => [String(key), partition]));
}

test(
  "Java's consumer reads order-events as valid CloudEvents, in the partitions that Java's producer chooses",
  async () => {
    const customers = Array.from({ length: 30 }, (_, index) => `CUST-${index}`);
    await Promise.all(customers.map((customer) => app.data(PLACE, { input: keyboardAndCables(customer) })));
    const shown = ['partition', 'headers', 'key'].flatMap((part) => ['--formatter-property', `print.${part}=true`]);
    const group = ['--group', `${brokersOf(app).prefix}java`];
    const args = ['--from-beginning', '--max-messages', '30', ...group, ...shown];
    const lines = (await tool('consumer.ConsoleConsumer', 'order-events', args)).split('\n');
    const read = lines.filter((line) => line.startsWith('Partition:')).map((line) => line.split('\t'));
    const chosen = await javaPartitions(
      'order-keys',
      read.map(([, , key]) => key),
      6,
    );

    expect(read).toHaveLength(30);
    for (const [partition, headers, key, value] of read) {
      expect([partition, headers]).toEqual([
        `Partition:${chosen.get(key)}`,
        'content-type:application/cloudevents+json',
      ]);
      expect(cloudEvent.parse(JSON.parse(value))).toMatchObject({ source: '/order', subject: key, streamversion: 1 });
    }
  },
  SLOW_MS,
);

test(
  "keys of every length and script go to the partitions that Java's producer chooses",
  async () => {
    let seed = 7;
    const letters = [...'aZ09-_ éÿßжあ潮🌊'];
    const letter = () => letters[(seed = (seed * 48_271) % 2_147_483_647) % letters.length];
    const keys = Array.from({ length: 3000 }, (_, index) => Array.from({ length: 1 + (index % 300) }, letter).join(''));
    expect(new Set(keys.map((key) => Buffer.byteLength(key) % 4)).size).toBe(4);
    const chosen = await javaPartitions('any-keys', keys, 7);
    expect(keys.map((key) => partitionOf(key, 7))).toEqual(keys.map((key) => chosen.get(key)));
  },
  SLOW_MS,
);

test.each(['gzip', 'snappy', 'lz4', 'zstd'])(
  "lines that Java's producer compresses with %s are counted",
  async (codec) => {
    // Large batches, so that one spans several of a codec's blocks.
    const batching = ['--batch-size', '500000', '--timeout', '500', '--compression-codec', codec];
    await tool('ConsoleProducer', 'streams-plaintext-input', batching, `${codec} ${'.'.repeat(400)}\n`.repeat(500));
    await eventually(() => app.caughtUp(), SLOW_MS);
    const { wordCount } = await app.data('query ($word: String!) { wordCount(word: $word) { count } }', {
      word: codec,
    });
    expect(wordCount).toEqual({ count: 500 });
  },
  SLOW_MS,
);
