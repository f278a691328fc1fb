import { once } from 'node:events';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa, type Options, type Result } from 'execa';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import mongoose from 'mongoose';
import { usesCompose } from '../../src/local-servers/compose.js';
import {
  interruptServer,
  kafkaJava,
  resumeServer,
  serverStatus,
  startServers,
  stopServers,
  type ServerName,
  type StartedServers,
} from '../../src/local-servers/index.js';
import { until } from '../../src/local-servers/until.js';

let project: string;
let directory: string;

beforeEach(async () => {
  project = await mkdtemp(join(tmpdir(), 'tidemark é '));
  directory = join(project, '.tidemark/servers');
});

afterEach(async () => {
  await stopServers(directory);
  // Under root, PostgreSQL's data is behind a link.
  const postgresData = await realpath(join(directory, 'postgres/data')).catch(() => project);
  for (const folder of [postgresData, project]) await rm(folder, { recursive: true, force: true });
});

if (usesCompose()) throw new Error('These tests kill local server processes, so they need micromamba, mamba or conda.');

function start(...needed: ServerName[]): Promise<StartedServers> {
  return startServers({ needed, directory, env: {} });
}

async function running(): Promise<ServerName[]> {
  return (await serverStatus(directory)).filter((status) => status.running).map(({ name }) => name);
}

/** Runs a script in the project, in a process of its own that has none of the test run's settings. */
function inOtherProcess(script: string, env: Options['env'] = {}): Promise<Result> {
  const built = (path: string): string => JSON.stringify(new URL(`../../dist/${path}`, import.meta.url));
  const imports = `import { startServers } from ${built('local-servers/index.js')};
    import { serversCommand } from ${built('cli/servers.js')};`;
  const options = { cwd: project, reject: false, env: { MONGODB_URI: '', POSTGRES_URL: '', ...env } };
  return execa(process.execPath, ['--input-type=module', '-e', imports + script], options);
}

function servers(args: string[], env?: Options['env']): Promise<Result> {
  const parse = `parseAsync(${JSON.stringify(args)}, { from: 'user' })`;
  return inOtherProcess(`await serversCommand(async () => ['mongodb']).${parse}`, env);
}

async function withNotes<T>(
  uri: string | undefined,
  use: (notes: mongoose.mongo.Collection) => Promise<T>,
): Promise<T> {
  const client = new mongoose.mongo.MongoClient(uri!, { w: 'majority' });
  return use(client.db('test').collection('notes')).finally(() => client.close());
}

test('MongoDB keeps its data through kill -9, even when its port has been taken', async () => {
  const { settings } = await start('mongodb');
  await withNotes(settings.MONGODB_URI, (notes) => notes.insertOne({ text: 'kept' }));
  await interruptServer(directory, 'mongodb', 'SIGKILL');

  const squatter = createServer((socket) => socket.destroy());
  await once(squatter.listen(Number(new URL(settings.MONGODB_URI!).port), '127.0.0.1'), 'listening');
  const moved = await resumeServer(directory, 'mongodb').finally(() => squatter.close());

  expect(moved).not.toBe(settings.MONGODB_URI);
  expect(await withNotes(moved, (notes) => notes.findOne())).toMatchObject({ text: 'kept' });
});

test('Kafka keeps its port and a committed transaction through kill -9', async () => {
  const { settings } = await start('kafka');
  const kafka = new Kafka({ brokers: [settings.KAFKA_BROKERS!], logLevel: logLevel.NOTHING });
  const { java, classpath } = await kafkaJava();
  const create = ['--bootstrap-server', settings.KAFKA_BROKERS!, '--create', '--topic', 'notes'];
  await execa(java, ['-cp', classpath, 'org.apache.kafka.tools.TopicCommand', ...create]);
  const producer = kafka.producer({ transactionalId: 'writer', createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  for (const outcome of ['abort', 'commit'] as const) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'notes', messages: [{ value: outcome }] });
    await transaction[outcome]();
  }
  await producer.disconnect();

  await interruptServer(directory, 'kafka', 'SIGKILL');
  expect(await running()).toEqual([]);
  expect((await start('kafka')).settings).toEqual(settings);

  const values: string[] = [];
  const consumer = kafka.consumer({ groupId: 'reader', maxWaitTimeInMs: 100 });
  await consumer.subscribe({ topic: 'notes', fromBeginning: true });
  await consumer.run({ eachMessage: ({ message }) => Promise.resolve(void values.push(String(message.value))) });
  await until(() => values.length > 0, 30_000).finally(() => consumer.disconnect());
  expect(values).toEqual(['commit']);
});

test('Debezium follows PostgreSQL, and goes on after both are killed', async () => {
  const { settings, stop } = await start('postgres', 'connect');
  const database = new URL(settings.POSTGRES_URL!);
  const response = await fetch(`${settings.KAFKA_CONNECT_URL}/connectors/test/config`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
      'plugin.name': 'pgoutput',
      'database.hostname': database.hostname,
      'database.port': database.port,
      'database.user': database.username,
      'database.password': database.password,
      'database.dbname': 'postgres',
      'topic.prefix': 'test',
      // The connector writes the rows that it then captures, so the test needs no SQL client.
      'heartbeat.interval.ms': 200,
      'heartbeat.action.query':
        'create table if not exists beats (id serial primary key); insert into beats default values',
      'topic.creation.default.partitions': 1,
      'topic.creation.default.replication.factor': 1,
    }),
  });
  expect(response.status).toBe(201);

  const admin = new Kafka({ brokers: [settings.KAFKA_BROKERS!], logLevel: logLevel.NOTHING }).admin();
  const topic = 'test.public.beats';
  const captured = async (): Promise<number> =>
    (await admin.listTopics()).includes(topic) ? Number((await admin.fetchTopicOffsets(topic))[0]?.high) : 0;
  try {
    expect(await until(async () => (await captured()) > 0, 60_000)).toBe(true);
    for (const name of ['connect', 'postgres'] as const) await interruptServer(directory, name, 'SIGKILL');
    const before = await captured();
    for (const name of ['postgres', 'connect'] as const) await resumeServer(directory, name);
    expect(await until(async () => (await captured()) > before, 30_000)).toBe(true);
  } finally {
    await admin.disconnect();
  }
  await stop();
  expect(await running()).toEqual([]);
});

test('two callers share one server, and the last to leave stops it', async () => {
  const [first, second] = await Promise.all([start('postgres'), start('postgres')]);
  expect(second.settings).toEqual(first.settings);
  await first.stop();
  expect(await running()).toEqual(['postgres']);
  await second.stop();
  expect(await running()).toEqual([]);
});

test('the server of a killed caller is adopted, and then stopped', async () => {
  await inOtherProcess(`await startServers({ needed: ['mongodb'], directory: '.tidemark/servers', env: {} });
    process.kill(process.pid, 'SIGKILL');`);
  const orphaned = await serverStatus(directory);
  expect(await running()).toEqual(['mongodb']);

  const { stop } = await start('mongodb');
  expect(await serverStatus(directory)).toEqual(orphaned);
  await stop();
  expect(await running()).toEqual([]);
});

test('`servers up` prints only settings, and holds its servers until `servers down`', async () => {
  const up = await servers(['up']);
  const { settings, stop } = await start('mongodb');
  await stop();
  expect(up).toMatchObject({ exitCode: 0, stdout: `MONGODB_URI=${settings.MONGODB_URI}` });
  expect(JSON.parse(String((await servers(['status', '--json'])).stdout))).toContainEqual(
    expect.objectContaining({ name: 'mongodb', running: true, address: settings.MONGODB_URI }),
  );
  await servers(['down']);
  expect(await running()).toEqual([]);
});

test('a failed start names the cause and the log, and stops the other servers', async () => {
  await mkdir(join(directory, 'mongodb/data'), { recursive: true });
  await writeFile(join(directory, 'mongodb/data/storage.bson'), 'damaged');
  const error = String(await start('mongodb', 'postgres').catch((error: unknown) => error));
  expect(error).toMatch(/^Error: MongoDB did not start: it exited.*storage engine metadata/s);
  expect(error).toContain(`Its log is ${join(directory, 'mongodb/server.log')}`);
  expect(await running()).toEqual([]);
});

test('an aborted start leaves nothing running', async () => {
  const controller = new AbortController();
  const progress = (message: string): void => {
    if (message === 'Starting MongoDB') controller.abort(new Error('no longer wanted'));
  };
  const started = startServers({
    needed: ['mongodb', 'kafka'],
    directory,
    env: {},
    progress,
    signal: controller.signal,
  });
  await expect(started).rejects.toThrow('no longer wanted');
  expect(await running()).toEqual([]);
});

test('with neither conda nor Docker, one message says what to install', async () => {
  const bare = { PATH: project, HOME: project, XDG_CACHE_HOME: project, MAMBA_EXE: '', CONDA_EXE: '' };
  const { exitCode, stderr } = await servers(['up'], bare);
  expect(exitCode).toBe(1);
  expect(stderr).toContain('Local servers need micromamba (or mamba or conda), or Docker, and none is on PATH.');
});
