import { randomBytes } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import mongoose from 'mongoose';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { createLogger } from '../../src/app/logger.js';
import { kafkaJvm, writeProperties } from '../../src/local-servers/jvm.js';
import { choosePorts, isListening, loopback } from '../../src/local-servers/ports.js';
import { fetchMongod } from '../../src/local-servers/programs/mongod.js';
import { Child } from '../faults/cluster/child.js';
import { Site } from '../faults/cluster/site.js';
import { waitFor } from '../faults/wait-for.js';
import { ADD, COUNTER, countersModule } from '../support/counters.js';
import { codesOf } from '../support/inspect.js';
import { soon } from '../support/reactors.js';

const task = { progress: () => undefined, signal: new AbortController().signal };
const password = randomBytes(12).toString('hex');
const site = new Site();
const keys = site.folder('keys');
const [certificate, identity] = [join(keys, 'certificate.pem'), join(keys, 'identity.pem')];
const logged: string[] = [];
let app: TestApp;

async function makeCertificate(): Promise<void> {
  const key = join(keys, 'key.pem');
  const subject = ['-subj', '/CN=tidemark', '-addext', `subjectAltName=IP:${loopback}`];
  await execa('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-keyout',
    key,
    '-out',
    certificate,
    ...subject,
  ]);
  await writeFile(identity, (await readFile(key, 'utf8')) + (await readFile(certificate, 'utf8')));
}

async function startKafka(): Promise<string> {
  const { client, internal } = await choosePorts(undefined);
  const folder = site.folder('kafka');
  const { file, args } = await kafkaJvm(folder, 'kafka.server.KafkaRaftServer', task);
  const config = await writeProperties(folder, 'server.properties', {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'log.dirs': join(folder, 'data'),
    listeners: `SASL_SSL://${loopback}:${client},CONTROLLER://${loopback}:${internal}`,
    'listener.security.protocol.map': 'SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@${loopback}:${internal}`,
    'inter.broker.listener.name': 'SASL_SSL',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required username="app" password="${password}" user_app="${password}";`,
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config':
      'org.apache.kafka.common.security.scram.ScramLoginModule required;',
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': identity,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': certificate,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'log.cleaner.enable': false,
  });
  const options = [
    `--cluster-id=${randomBytes(16).toString('base64url')}`,
    '--add-scram',
    `SCRAM-SHA-512=[name=app,password=${password}]`,
  ];
  await execa(file, [...args, 'kafka.tools.StorageTool', 'format', '--config', config, ...options]);
  new Child(site, 'kafka', client, { file, args: [...args, 'kafka.Kafka', config] }).start();
  await waitFor('Kafka', () => isListening(client));
  return `${loopback}:${client}`;
}

async function startMongo(): Promise<string> {
  const { client: port } = await choosePorts(undefined);
  const { file, args } = await fetchMongod(task);
  const keyFile = join(keys, 'members');
  await writeFile(keyFile, randomBytes(24).toString('base64'), { mode: 0o600 });
  const options = [
    ...['--replSet', 'secured', '--dbpath', site.folder('mongod'), '--bind_ip', loopback, '--port', String(port)],
    ...['--oplogSize', '64', '--wiredTigerCacheSizeGB', '0.25', '--nounixsocket', '--keyFile', keyFile],
    ...['--tlsMode', 'requireTLS', '--tlsCertificateKeyFile', identity, '--tlsCAFile', certificate],
    '--tlsAllowConnectionsWithoutCertificates',
  ];
  new Child(site, 'mongod', port, { file, args: [...args, ...options] }).start();
  const host = `${loopback}:${port}`;
  const address = `${host}/?tls=true&tlsCAFile=${encodeURIComponent(certificate)}`;
  await waitFor('MongoDB', () => isListening(port));
  const client = new mongoose.mongo.MongoClient(`mongodb://${address}&directConnection=true`);
  try {
    const admin = client.db('admin');
    await admin.command({ replSetInitiate: { _id: 'secured', members: [{ _id: 0, host }] } });
    await waitFor('a primary', async () => (await admin.command({ hello: 1 })).isWritablePrimary);
    await admin.command({ createUser: 'app', pwd: password, roles: ['readWriteAnyDatabase', 'dbAdminAnyDatabase'] });
  } finally {
    await client.close();
  }
  return `mongodb://app:${password}@${address}&replicaSet=secured`;
}

beforeAll(async () => {
  await makeCertificate();
  const [KAFKA_BROKERS, MONGODB_URI] = await Promise.all([startKafka(), startMongo()]);
  const env = {
    MONGODB_URI,
    KAFKA_BROKERS,
    KAFKA_PARTITIONS: '1',
    KAFKA_TLS_CA_FILE: certificate,
    KAFKA_SASL_USERNAME: 'app',
    KAFKA_SASL_PASSWORD: password,
  };
  const logger = createLogger('debug', { write: (text) => void logged.push(text) });
  app = await startTestApp({ modules: [countersModule], roles: ['gateway'], env, logger });
}, 400_000);

afterAll(async () => {
  try {
    await app?.dispose();
  } finally {
    await site.clear();
    await rm(site.logs, { recursive: true, force: true });
  }
});

test('a write reaches its row through TLS and passwords, with PLAIN for the relay and SCRAM for the projector', async () => {
  await app.another({ roles: ['relay'] });
  await app.another({ roles: ['projector'], env: { KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512' } });
  // Once the projection has caught up from the log, a write can only reach it through Kafka.
  await soon(() => app.caughtUp());
  const after = (await app.data(ADD, { id: 'a' })).add.receipt.token;
  expect((await soon(() => app.data(COUNTER, { id: 'a' }, { after }))).counter.total).toBe(1);
}, 300_000);

test.each([
  ['a wrong password', { KAFKA_SASL_PASSWORD: `${password}-wrong` }, /authentication failed/i],
  ['a certificate that it does not trust', { KAFKA_TLS: 'true', KAFKA_TLS_CA_FILE: '' }, /self.signed certificate/],
])('with %s, Kafka is unavailable and the log says why', async (_, env, why) => {
  const gateway = await app.another({ env });
  await soon(async () => {
    const response = await gateway.request('{ topics { name } }', {}, { path: '/admin/graphql' });
    expect(codesOf(response)).toEqual(['UNAVAILABLE']);
    expect(logged.some((text) => why.test(text))).toBe(true);
  });
  expect(logged.filter((text) => text.includes(password))).toEqual([]);
});

test('with a wrong password for MongoDB, a command fails and no password is shown', async () => {
  const gateway = await app.another({
    env: { MONGODB_URI: app.env.MONGODB_URI!.replace(password, `${password}-wrong`) },
  });
  const response = await gateway.request(ADD, { id: 'refused' });
  expect(codesOf(response)).toEqual(['UNAVAILABLE']);
  expect([JSON.stringify(response), ...logged].filter((text) => text.includes(password))).toEqual([]);
});
