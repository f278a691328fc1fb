import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { execa } from 'execa';
import { pino } from 'pino';
import { eventually } from 'tidemark/testing';
import { withReader } from '../../src/kafka/partition-reader.js';
import { Publisher } from '../../src/kafka/publisher.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const PATIENCE_MS = 110_000;

export const brokersOf = (app) => app.app.engine.brokers;

export const admin = (app, document, variables = {}) => app.data(document, variables, { path: '/admin/graphql' });

/** Writes as another team's producer would. */
export async function produce(app, topic, records) {
  await brokersOf(app).ensureTopic(topic);
  const publisher = new Publisher(brokersOf(app));
  const withKeys = records.map((record) => ({ key: null, ...record }));
  await publisher.send(topic, withKeys).finally(() => publisher.close());
}

/** Calls `visit` with each committed record that the topic holds now, partition by partition. */
export async function scan(app, topic, visit) {
  const offsetRanges = await brokersOf(app).offsetRanges(topic);
  await withReader(brokersOf(app), topic, async (reader) => {
    for (const [partition, { low, high }] of offsetRanges.entries()) {
      for (let offset = low; offset < high;) {
        const { records, next } = await reader.read(partition, offset, 0);
        records.forEach((record) => visit(record));
        offset = next;
      }
    }
  });
}

export async function recordsIn(app, topic) {
  const records = [];
  await scan(app, topic, (record) => records.push(record));
  return records;
}

export const valuesIn = async (app, topic) => (await recordsIn(app, topic)).map(({ value }) => String(value));

/** Where the topic's partitions end, open transactions included. */
export const endsOf = (app, topic) => withReader(brokersOf(app), topic, (reader) => reader.ends());

/** Waits until the group has committed the end of every partition. */
export function untilRead(app, group, topic, patienceMs = PATIENCE_MS) {
  return eventually(
    async () => expect(await brokersOf(app).committed(group, topic)).toEqual(await endsOf(app, topic)),
    patienceMs,
  );
}

/** Drops a partition's oldest records, as retention does. */
export function trim(app, topic, partition, offset) {
  const brokers = brokersOf(app);
  const partitions = [{ partition, offset: String(offset) }];
  return brokers.withAdmin((kafka) => kafka.deleteTopicRecords({ topic: brokers.prefix + topic, partitions }));
}

/** A logger, and the errors that it has been given. */
export function errorLog() {
  const entries = [];
  return { entries, logger: pino({ level: 'warn' }, { write: (line) => void entries.push(JSON.parse(line)) }) };
}

/** Runs the reactor role of a shipped module in a process of its own, and gives the function that kills that. */
export function spawnReactor(app, module) {
  const args = ['bin/tidemark.js', 'start', '--roles', 'reactor', '--modules', module];
  const child = execa(process.execPath, args, { cwd: ROOT, env: app.env, reject: false, stderr: 'inherit' });
  return async () => {
    child.kill('SIGKILL');
    expect((await child).signal).toBe('SIGKILL');
  };
}
