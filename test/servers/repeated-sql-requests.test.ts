import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { defineModule } from 'tidemark';
import {
  column,
  defineSource,
  defineTable,
  defineTableProjection,
  sqlCommand,
  sqlCreateCommand,
  type SendSql,
  type Sql,
  type SqlCommand,
} from 'tidemark/postgres';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { z } from 'zod';
import { hivesModule, resolver, WORK } from '../support/hives.js';
import { codesOf } from '../support/inspect.js';
import { sql } from '../support/postgres.js';

const source = defineSource({
  name: 'pantry',
  migrations: [
    { name: 'jars', sql: 'CREATE TABLE jars (id text PRIMARY KEY, batch text NOT NULL, label text NOT NULL)' },
  ],
});
const jars = defineTable(source, 'jars', { key: 'id', columns: { id: column.text(), label: column.text() } });
const pantry = defineModule({
  name: 'pantry',
  tableProjections: [defineTableProjection({ name: 'jars', version: 1, root: jars })],
});

let app: TestApp;
let batch: string;

const input = z.object({ label: z.string() });
async function run(query: Sql, { label }: { label: string }): Promise<string> {
  await query`INSERT INTO jars VALUES (${randomUUID()}, ${batch}, ${label})`;
  return label;
}
const shelve = sqlCommand(source, { name: 'shelve', input, run });
const buy = sqlCreateCommand(source, { name: 'buy', input, run });

beforeAll(async () => {
  app = await startTestApp({ modules: [hivesModule, pantry], roles: ['gateway'] });
}, 400_000);
afterAll(() => app?.dispose());
beforeEach(() => void (batch = randomUUID()));

async function request(commands: SqlCommand[], variables = {}) {
  resolver.script = async (send) => {
    const sent = await Promise.all(commands.map((command) => (send as unknown as SendSql)(command)));
    return sent.map(({ result, receipt }) => [result, receipt.streamId, receipt.version]);
  };
  const response = await app.request(WORK, { id: batch, commandId: batch, ...variables });
  return { codes: codesOf(response), result: JSON.parse(response.data?.work ?? 'null') };
}

const labels = async () =>
  (await sql(app.env.POSTGRES_URL, 'SELECT label FROM jars WHERE batch = $1 ORDER BY 1', [batch])).map(
    ({ label }) => label,
  );

test.each<[string, (label: string) => SqlCommand]>([
  ['commands on one id', (label) => shelve(batch, { label })],
  ['creates', (label) => buy({ label })],
])('several SQL %s each take effect once, in whatever order a repeat sends them', async (_, commandOf) => {
  await request(['fig'].map(commandOf));
  const { result } = await request(['plum', 'fig', 'plum'].map(commandOf));
  expect((await request(['fig', 'plum', 'plum'].map(commandOf))).result).toEqual([result[1], result[0], result[2]]);
  expect(await labels()).toEqual(['fig', 'plum', 'plum']);
});

test.each<[string, () => SqlCommand]>([
  ['input', () => shelve(batch, { label: randomUUID() })],
  ['an id', () => shelve(randomUUID(), { label: 'fig' })],
])('a repeat gets the first result of a SQL command with %s that the resolver made up', async (_, commandOf) => {
  const first = await request([commandOf()]);
  expect(await request([commandOf()])).toEqual(first);
  expect(await labels()).toHaveLength(1);
});

test('a SQL command on the id that the same resolver has created takes effect once', async () => {
  resolver.script = async (send) => {
    const sendSql = send as unknown as SendSql;
    const { streamId } = (await sendSql(buy({ label: 'fig' }))).receipt;
    return (await sendSql(shelve(streamId, { label: 'plum' }))).receipt.version;
  };
  for (let run = 0; run < 3; run++)
    expect(await app.data(WORK, { id: batch, commandId: batch })).toEqual({ work: '2' });
  expect(await labels()).toEqual(['fig', 'plum']);
});

test('other arguments under the id of a SQL command are refused', async () => {
  await request([shelve(batch, { label: 'fig' })]);
  expect((await request([shelve(batch, { label: 'fig' })], { jars: [1] })).codes).toEqual(['COMMAND_ID_REUSED']);
});

const relabel = sqlCommand(source, { name: 'relabel', input, run });

test('a repeat that skips a stored SQL command is refused', async () => {
  await request([shelve(batch, { label: 'fig' })]);
  expect((await request([relabel(batch, { label: 'plum' })])).codes).toEqual(['COMMAND_ID_REUSED']);
  expect(await labels()).toEqual(['fig']);
});

test('SQL commands are counted by outcome, as those of an aggregate are', async () => {
  const command = sqlCommand(source, { name: 'count', input, run })(batch, { label: 'fig' });
  await request([command]);
  await request([command]);
  const metrics = await app.app.engine.meters.registry.metrics();
  for (const outcome of ['stored', 'replayed']) {
    expect(metrics).toContain(`commands_total{aggregate="sql.pantry",command="count",outcome="${outcome}"} 1`);
  }
});
