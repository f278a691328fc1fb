import { randomUUID } from 'node:crypto';
import type { Command } from 'tidemark';
import { eventually, type Response, type TestApp } from 'tidemark/testing';

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index + 1);

export const codesOf = ({ errors = [] }: Pick<Response<unknown>, 'errors'>): unknown[] =>
  errors.map(({ extensions }) => extensions?.code);

/** Sends a command with no resolver in between, and gives its token. */
export async function send({ app }: TestApp, command: Command<any>): Promise<string> {
  const { receipt } = await app.engine.commands.send(command, { actor: { sub: 'tester', roles: ['admin'] } });
  return receipt.token;
}

export async function logOf({ app }: TestApp, aggregate: string) {
  return (await app.engine.logOf(aggregate).open()).documents;
}

/** The versions that the log holds of a stream, in order. */
export async function storedVersions(app: TestApp, aggregate: string, id: string): Promise<number[]> {
  const log = await logOf(app, aggregate);
  const documents = await log.find({ stream: `${aggregate}/${id}` }, { sort: { first: 1 } }).toArray();
  return documents.flatMap(({ first, commits }) => commits.flatMap(({ events }) => events).map((_, at) => first + at));
}

export interface TopicRecord {
  readonly key: string;
  readonly value: string;
  readonly partition: number;
  readonly event: any;
}

/** All that a topic holds now, as another team's consumer would read it. */
export async function readTopic({ app }: TestApp, topic: string): Promise<TopicRecord[]> {
  const { brokers } = app.engine;
  const count = (await brokers.offsetRanges(topic)).reduce((sum, { low, high }) => sum + high - low, 0);
  const consumer = brokers.client.consumer({ groupId: brokers.prefix + randomUUID(), maxWaitTimeInMs: 100 });
  const records: TopicRecord[] = [];
  try {
    await consumer.connect();
    await consumer.subscribe({ topic: brokers.prefix + topic, fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ partition, message }) => {
        const value = String(message.value);
        records.push({ key: String(message.key), value, partition, event: JSON.parse(value) });
      },
    });
    await eventually(() => {
      if (records.length < count) throw new Error(`Read ${records.length} of ${count} records.`);
    });
    return records;
  } finally {
    await consumer.disconnect();
  }
}

export function versionsIn(records: readonly TopicRecord[], id: string): number[] {
  return records.filter(({ key }) => key === id).map(({ event }) => event.streamversion);
}
