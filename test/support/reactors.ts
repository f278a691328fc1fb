import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { execa } from 'execa';
import { eventually, type TestApp } from 'tidemark/testing';
import { dueWorkIn, type DueWork } from '../../src/consumer/due-work.js';
import { Publisher } from '../../src/kafka/publisher.js';
import { consumerName } from '../../src/model/topology.js';
import { readTopic } from './inspect.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const PATIENCE_MS = 90_000;

export const soon = <Result>(check: () => Result | Promise<Result>): Promise<Result> => eventually(check, PATIENCE_MS);

export const groupOf = (name: string): string => consumerName({ kind: 'reactor', name });

/** The program, with the shipped modules. */
export function program(args: readonly string[], env: TestApp['env']) {
  return execa(process.execPath, ['bin/tidemark.js', ...args], { cwd: ROOT, env, reject: false });
}

/** Waits until a reaction has committed every record that the topic now holds. */
export async function drained({ app }: TestApp, reaction: string, topic: string, ms = PATIENCE_MS): Promise<void> {
  const { brokers } = app.engine;
  await eventually(async () => {
    const ends = (await brokers.offsetRanges(topic)).map(({ high }) => high);
    expect(await brokers.committed(groupOf(reaction), topic)).toEqual(ends);
  }, ms);
}

export async function untilMembers({ app }: TestApp, reaction: string, count: number): Promise<void> {
  const { brokers } = app.engine;
  await soon(async () => {
    const { groups } = await brokers.withAdmin((admin) => admin.describeGroups([brokers.prefix + groupOf(reaction)]));
    expect([groups[0]!.state, groups[0]!.members.length]).toEqual(['Stable', count]);
  });
}

/** Writes every record of a topic to it again. */
export async function redeliver(app: TestApp, topic: string): Promise<void> {
  const records = (await readTopic(app, topic)).map(({ key, value }) => ({ key, value }));
  const publisher = new Publisher(app.app.engine.brokers);
  await publisher.send(topic, records).finally(() => publisher.close());
}

export function writeDatabase({ app: { engine } }: TestApp, module: string) {
  return engine.writeDatabase(engine.config.modules.find(({ name }) => name === module)!);
}

/** A module's timers, and its streams that are parked or wait for a retry. */
export async function dueWork(app: TestApp, module: string): Promise<DueWork[]> {
  return (await dueWorkIn(writeDatabase(app, module))()).find().toArray();
}
