import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import type { TestApp } from 'tidemark/testing';
import { loadKafka } from '../fixtures/formats/kafka.js';
import { loadMongo } from '../fixtures/formats/mongo.js';
import { codesOf } from './inspect.js';
import { admin } from './ledger.js';
import { soon } from './reactors.js';

/** What test/fixtures/formats/record.js writes: the servers' contents, and the release's answers to its callers. */
type Dump = any;

export function readDump(name: string): Dump {
  const file = new URL(`../fixtures/formats/${name}.json.gz`, import.meta.url);
  return JSON.parse(gunzipSync(readFileSync(file)).toString());
}

/** Fills a new namespace in MongoDB and Kafka, and gives its setting. */
export async function loadNamespace({ mongo, kafka }: Dump) {
  const setting = { TIDEMARK_NAMESPACE: `t${randomBytes(6).toString('hex')}` };
  const env = { ...process.env, ...setting };
  await Promise.all([loadMongo(env, mongo), loadKafka(env, kafka)]);
  return setting;
}

const payloadsOf = (data: object): any[] => Object.values(data);
const queriesOf = ({ reads }: Dump): string[] => Object.values<any>(reads).map(({ query }) => query);

/** Adds the tests that a gateway answers the recorded queries and commands as the release did. */
export function answersAsBefore({ reads, commands }: Dump, gateway: () => TestApp): void {
  test.each(Object.entries<any>(reads))('the rows of %s read as they did', async (_, { query, data }) => {
    expect(await gateway().data(query)).toEqual(data);
  });

  const recorded = Object.entries<any>(commands);
  test.each(recorded)('the command %s replays with its first result', async (_, { query, options, data }) => {
    const first = payloadsOf(data).map(({ receipt, ...rest }) => ({
      ...rest,
      receipt: { ...receipt, token: expect.any(String), replayed: true },
    }));
    expect(payloadsOf(await gateway().data(query, {}, options))).toEqual(first);
  });

  test.each(recorded)('the id of %s is refused with other input', async (_, { otherQuery, options }) => {
    expect(codesOf(await gateway().request(otherQuery, {}, options))).toEqual(['COMMAND_ID_REUSED']);
  });
}

/** Whether every projection, read with the tokens that the release gave for a command, says that it has that write. */
export async function isSeen(app: TestApp, dump: Dump, command: string, waitMs: number): Promise<boolean> {
  const after = payloadsOf(dump.commands[command].data).map(({ receipt }) => receipt.token);
  const options = { after, headers: { 'tidemark-wait': String(waitMs) } };
  const responses = await Promise.all(queriesOf(dump).map((query) => app.request(query, {}, options)));
  expect(responses.flatMap(codesOf)).toEqual([]);
  return responses.every(({ extensions }) => extensions.freshness.caughtUp);
}

/** Rebuilds every projection, and expects the same rows apart from the fields named. */
export async function rebuildsAlike(app: TestApp, dump: Dump, changing = ['revision']): Promise<void> {
  async function readAll(): Promise<unknown> {
    await app.caughtUp();
    const all = await Promise.all(queriesOf(dump).map((query) => app.data(query)));
    return JSON.parse(JSON.stringify(all, (key, value) => (changing.includes(key) ? undefined : value)));
  }
  const before = await readAll();
  const names = Object.keys(dump.reads);
  for (const name of names) await admin(app, `mutation { rebuild(projection: "${name}") { generation } }`);
  await soon(async () => {
    const { status } = await admin(app, '{ status { projections { generation rebuild { generation } } } }');
    expect(status.projections).toEqual(names.map(() => ({ generation: 2, rebuild: null })));
  });
  expect(await readAll()).toEqual(before);
}
