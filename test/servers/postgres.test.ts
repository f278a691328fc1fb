import { randomBytes } from 'node:crypto';
import { cp, mkdir, realpath, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { defineModule } from 'tidemark';
import { column, defineSource, defineTable, defineTableProjection, many, type PostgresSource } from 'tidemark/postgres';
import { eventually, startTestApp, type TestApp, type TestAppOptions } from 'tidemark/testing';
import { bankingModule } from '../../modules/banking/index.js';
import { reconcile } from '../../src/admin/reconcile.js';
import { interruptServer, resumeServer } from '../../src/local-servers/index.js';
import { removeNamespace } from '../../src/testing/test-app.js';
import {
  callConnect,
  FLATTEN,
  sql,
  startPostgresServers,
  teamConnector,
  type PostgresServers,
} from '../support/postgres.js';
import { clientOf, linkPackages, makeProject, repository, settingsFor, tidemark } from '../support/project.js';
import { randomStatements, USERS_BY_JOIN } from '../support/random-sql.js';

let servers: PostgresServers;
let project: string;
const cleanUps: (() => Promise<unknown>)[] = [];

beforeAll(async () => {
  servers = await startPostgresServers();
  project = await makeProject([]);
  await linkPackages(project);
  for (const name of ['banking', 'policies']) {
    await cp(join(repository, 'modules', name), join(project, name), { recursive: true });
  }
  await writeFile(
    join(project, 'tidemark.config.ts'),
    `import { defineConfig } from 'tidemark';
     import { bankingModule } from './banking/index.js';
     import { policiesModule } from './policies/index.js';
     export default defineConfig({ modules: [policiesModule, bankingModule] });`,
  );
}, 400_000);

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

afterAll(async () => {
  await servers.stop();
  await rm(project, { recursive: true, force: true });
});

async function start(options: TestAppOptions): Promise<TestApp> {
  const app = await startTestApp({ ...options, env: { ...servers.settings, ...options.env } });
  cleanUps.push(() => app.dispose());
  return app;
}

function spawn(args: string[], env: Record<string, string | undefined>) {
  const child = tidemark(project, args, { POSTGRES_URL: '', ...env, NODE_OPTIONS: '' });
  cleanUps.push(() => (child.kill(), child));
  return child;
}

async function documents(app: TestApp) {
  await app.caughtUp();
  const { rows } = app.app;
  const stored = await (await rows.open(rows.models[0]!)).store.rows();
  return stored.find({ data: { $ne: null } }, { projection: { data: 1 }, sort: { _id: 1 } }).toArray();
}

test('5,000 random statements, with Connect and the projector killed, end in documents equal to a join', async () => {
  const app = await start({ modules: [bankingModule], roles: ['gateway', 'relay'] });
  const startProjector = () => spawn(['start', '--roles', 'projector', '--modules', 'banking'], app.env);
  let projector = startProjector();
  await eventually(() => app.caughtUp(), 200_000);

  const client = new pg.Client(app.env.POSTGRES_URL);
  await client.connect();
  cleanUps.push(() => client.end());
  const next = randomStatements(20_240_229);
  let transactions = 0;
  async function run(statements: number): Promise<void> {
    for (let left = statements; left > 0; transactions++) {
      const size = Math.min(left, 1 + (transactions % 5));
      const end = transactions % 11 === 0 ? 'ROLLBACK' : 'COMMIT';
      await client.query(['BEGIN', ...Array.from({ length: size }, next), end].join(';\n'));
      left -= size;
    }
  }
  async function killProjector(): Promise<void> {
    projector.kill('SIGKILL');
    await projector;
    projector = startProjector();
  }

  await run(1000);
  await killProjector();
  await run(1000);
  await interruptServer(servers.directory, 'connect', 'SIGKILL');
  await run(1000);
  await resumeServer(servers.directory, 'connect');
  await eventually(() => app.caughtUp(), 200_000);
  await run(1000);
  await killProjector();
  await run(1000);

  await eventually(() => app.caughtUp(), 200_000);
  const expected = await sql(app.env.POSTGRES_URL, USERS_BY_JOIN);
  expect(expected.flatMap(({ data }) => data.accounts).flatMap(({ cards }) => cards).length).toBeGreaterThan(50);
  expect(await documents(app)).toEqual(expected);
  expect(await reconcile(app.app.engine, { repair: false })).toMatchObject({ findings: [] });
}, 600_000);

const PEOPLE = 'CREATE TABLE person (id integer PRIMARY KEY, name text NOT NULL)';
const WALLETS = `CREATE TABLE wallet (
  id bigint, part uuid DEFAULT gen_random_uuid(), person_id integer, amount numeric(19,2), seen timestamp,
  sold timestamptz, tags jsonb, PRIMARY KEY (id, part)
)`;

function peopleModule(people: PostgresSource, wallets: PostgresSource) {
  const { bigint, integer, json, numeric, text, timestamp, timestamptz, uuid } = column;
  const person = defineTable(people, 'person', { key: 'id', columns: { id: integer(), name: text() } });
  const wallet = defineTable(wallets, 'wallet', {
    key: ['id', 'part'],
    columns: {
      id: bigint(),
      part: uuid(),
      person_id: integer(),
      amount: numeric(2),
      seen: timestamp().nullable(),
      sold: timestamptz().nullable(),
      tags: json().nullable(),
    },
  });
  const nest = { wallets: many(wallet, 'person_id') };
  return defineModule({
    name: 'people',
    tableProjections: [defineTableProjection({ name: 'people', version: 1, root: person, nest })],
  });
}

/** Changes both tables, and expects the documents that follow. */
async function expectPeople(app: TestApp, people: string | undefined, wallets: string | undefined): Promise<void> {
  await sql(
    wallets,
    `INSERT INTO wallet (id, person_id, amount) SELECT n, 1, n FROM generate_series(1, 12) n;
    INSERT INTO wallet VALUES (9007199254740993, DEFAULT, 2, 19.99, '2024-02-29 10:30:00.000001', '1969-12-31 23:00+05:30', '[1]')`,
  );
  await sql(people, `INSERT INTO person VALUES (1, 'Ann'), (2, 'Ben'), (3, 'Cy')`);
  await app.caughtUp();
  await sql(
    wallets,
    'UPDATE wallet SET person_id = 2 WHERE id IN (9, 10); DELETE FROM wallet WHERE id BETWEEN 2 AND 8 OR id IN (11, 12)',
  );
  await sql(people, 'DELETE FROM person WHERE id = 3');
  const exact = {
    id: '9007199254740993',
    amount: '19.99',
    seen: '2024-02-29T10:30:00.000001Z',
    sold: '1969-12-31T17:30:00.000000Z',
    tags: [1],
  };
  expect(await documents(app)).toMatchObject([
    { _id: '1', data: { name: 'Ann', wallets: [{ id: '1', amount: '1.00', seen: null }] } },
    { _id: '2', data: { name: 'Ben', wallets: [{ id: '9' }, { id: '10' }, exact] } },
  ]);
  expect(await reconcile(app.app.engine, { repair: false })).toMatchObject({ findings: [] });
}

test('one document gathers rows from two databases', async () => {
  const people = defineSource({ name: 'people', migrations: [{ name: 'people', sql: PEOPLE }] });
  const wallets = defineSource({
    name: 'wallets',
    setting: 'WALLETS_URL',
    migrations: [{ name: 'wallets', sql: WALLETS }],
  });
  const app = await start({ modules: [peopleModule(people, wallets)] });
  expect(app.env.WALLETS_URL).not.toBe(app.env.POSTGRES_URL);
  await expectPeople(app, app.env.POSTGRES_URL, app.env.WALLETS_URL);
}, 300_000);

test.each([
  ['envelopes with schemas', {}],
  [
    'flattened records with no LSN and tombstones for deletes',
    { ...FLATTEN, 'transforms.unwrap.add.fields': '', 'transforms.unwrap.delete.tombstone.handling.mode': 'tombstone' },
  ],
])(
  'the topics of an existing connector give the same documents, from %s',
  async (_, settings) => {
    const name = `t${randomBytes(6).toString('hex')}`;
    const existing = {
      'topic.prefix': `${name}_team`,
      'slot.name': name,
      'table.include.list': 'public.person,public.wallet',
      'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
      'value.converter.replace.null.with.default': 'false',
      'heartbeat.interval.ms': '200',
      'heartbeat.action.query': 'UPDATE pulse SET at = now()',
      ...settings,
    };
    const source = defineSource({ name: 'team', existing });
    const gateway = await start({
      modules: [peopleModule(source, source)],
      roles: ['gateway'],
      env: { TIDEMARK_NAMESPACE: name },
    });
    const { POSTGRES_URL, KAFKA_CONNECT_URL } = gateway.env;
    await sql(
      POSTGRES_URL,
      `${PEOPLE}; ${WALLETS}; CREATE TABLE pulse (id int PRIMARY KEY, at timestamptz); INSERT INTO pulse VALUES (1)`,
    );
    const heartbeats = { 'topic.heartbeat.prefix': `${name}_heartbeat` };
    await callConnect(KAFKA_CONNECT_URL, 'PUT', `/${name}/config`, {
      ...teamConnector(POSTGRES_URL!, name),
      ...existing,
      ...heartbeats,
    });
    cleanUps.push(async () => {
      await callConnect(KAFKA_CONNECT_URL, 'DELETE', `/${name}`);
      await eventually(() => sql(POSTGRES_URL, 'SELECT pg_drop_replication_slot($1)', [name]));
    });
    await eventually(async () => expect(await gateway.app.engine.postgres.captures[0]!.slot()).toBeDefined(), 90_000);
    // Two projectors share the partitions, so both write to the same documents.
    const workers = [
      await gateway.another({ roles: ['relay', 'projector'], env: {} }),
      await gateway.another({ roles: ['projector'], env: {} }),
    ];
    cleanUps.push(() => Promise.all(workers.map((worker) => worker.stop())));
    await gateway.caughtUp();
    await expectPeople(gateway, POSTGRES_URL, POSTGRES_URL);
  },
  300_000,
);

test('a table that is not as declared is refused before anything is published', async () => {
  const source = defineSource({ name: 'wrong' });
  const app = await start({ modules: [peopleModule(source, source)], roles: ['gateway'] });
  const register = () => app.app.engine.postgres.captures[0]!.register({ exactly: true });
  await sql(app.env.POSTGRES_URL, `CREATE TABLE person (id integer, name text); ${WALLETS.replace('19,2', '19,4')}`);
  await expect(register()).rejects.toThrow(
    'public.person of the source wrong is not as declared: expected a primary key (id)',
  );
  await sql(app.env.POSTGRES_URL, 'ALTER TABLE person ADD PRIMARY KEY (id)');
  await expect(register()).rejects.toThrow('amount is numeric(19,4), not numeric(…,2)');
});

test('rows that existed before a printed connector arrive by its snapshot, and one command removes it', async () => {
  const app = await start({ modules: [bankingModule], roles: ['gateway'] });
  await app.app.engine.postgres.captures[0]!.migrated();
  const next = randomStatements(7);
  await sql(app.env.POSTGRES_URL, Array.from({ length: 300 }, next).join(';'));
  await app.another({ roles: ['relay', 'projector'], env: { KAFKA_CONNECT_URL: '' } });
  const leases = await app.app.engine.board.database.collection<any>('leases')();
  const readNothing = { _id: 'catch-up/projector.bank-users.1', readings: { $elemMatch: { done: true, entries: 0 } } };
  await eventually(async () => expect(await leases.findOne(readNothing)).not.toBeNull());

  const { name, config } = JSON.parse((await spawn(['connector', 'print', '--with-password'], app.env)).stdout);
  await callConnect(app.env.KAFKA_CONNECT_URL, 'POST', '', { name, config });
  expect(await documents(app)).toEqual(await sql(app.env.POSTGRES_URL, USERS_BY_JOIN));

  expect(await spawn(['connector', 'remove'], app.env)).toMatchObject({ exitCode: 0 });
  expect(await callConnect(app.env.KAFKA_CONNECT_URL, 'GET', '')).not.toContain(name);
  expect(await sql(app.env.POSTGRES_URL, 'SELECT FROM pg_replication_slots WHERE slot_name = $1', [name])).toEqual([]);
}, 300_000);

test('start with no POSTGRES_URL names the setting and --modules', async () => {
  const { exitCode, stderr } = await spawn(['start'], settingsFor('unset'));
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/POSTGRES_URL: .* banking .* --modules/);
});

test('dev serves the other modules when PostgreSQL does not start, Alice when it does, and waits for it quietly', async () => {
  const env = { ...settingsFor('dev'), KAFKA_CONNECT_URL: servers.settings.KAFKA_CONNECT_URL };
  const folder = join(project, '.tidemark/servers/postgres');
  cleanUps.push(() => removeNamespace(env));
  const emptyCluster = join(folder, 'data/cluster');
  await mkdir(emptyCluster, { recursive: true });
  const failing = spawn(['dev'], env);
  let said = '';
  failing.stderr.on('data', (data) => (said += data));
  const without = await clientOf(failing, env.JWT_SECRET);
  await eventually(() => expect(said).toMatch(/Running without banking.*PostgreSQL did not start/));
  expect(await without.data('{ policyCoverage(policyId: "none") { id } }')).toEqual({ policyCoverage: null });
  const { errors } = await without.request('mutation { registerBankUser(name: "A") { id } }');
  expect(errors![0]!.extensions!.code).toBe('UNAVAILABLE');
  failing.kill();
  await failing;

  await rm(folder, { recursive: true });
  cleanUps.push(async () => rm(await realpath(join(folder, 'data')), { recursive: true }));
  const first = spawn(['dev'], env);
  const client = await clientOf(first, env.JWT_SECRET);
  const alice = { bankUser: { name: 'Alice' } };
  await eventually(async () => expect(await client.data('{ bankUser(id: "u123") { name } }')).toEqual(alice), 200_000);
  first.kill();
  await first;

  // Now there are rows to reconcile before PostgreSQL is up.
  const again = spawn(['dev'], { ...env, RECONCILE_REST_MS: '10' });
  cleanUps.push(() => spawn(['connector', 'remove'], env));
  said = '';
  for (const output of [again.stdout, again.stderr]) output.on('data', (data) => (said += data));
  await eventually(() => expect(said).toMatch(/PostgreSQL is ready for banking/), 200_000);
  expect(said).not.toMatch(/PostgreSQL has not started/);
}, 600_000);
