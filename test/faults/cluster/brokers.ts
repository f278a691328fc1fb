import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { execa } from 'execa';
import kafkajs, { type Admin, type Kafka } from 'kafkajs';
import { kafkaJvm, writeProperties, type Properties } from '../../../src/local-servers/jvm.js';
import { choosePorts, isListening, loopback } from '../../../src/local-servers/ports.js';
import type { Ports, Task } from '../../../src/local-servers/server.js';
import { waitFor } from '../wait-for.js';
import { Child } from './child.js';
import type { Site } from './site.js';

export class Brokers {
  readonly addresses: string[];
  readonly client: Kafka;

  private constructor(readonly members: readonly Child[]) {
    this.addresses = members.map(({ port }) => `${loopback}:${port}`);
    const retry = { retries: 2, initialRetryTime: 100 };
    this.client = new kafkajs.Kafka({ brokers: this.addresses, logLevel: kafkajs.logLevel.NOTHING, retry });
  }

  static async start(site: Site, task: Task): Promise<Brokers> {
    const ports = await Promise.all([1, 2, 3].map(() => choosePorts(undefined)));
    const id = `--cluster-id=${randomBytes(16).toString('base64url')}`;
    const members = ports.map(async ({ client }, index) => {
      const name = `kafka-${index + 1}`;
      const folder = site.folder(name);
      const jvm = await kafkaJvm(folder, 'kafka.server.KafkaRaftServer', task);
      const args = [...jvm.args, '-Xmx384m'];
      const config = await writeProperties(folder, 'server.properties', configuration(folder, index, ports));
      const format = execa(jvm.file, [...args, 'kafka.tools.StorageTool', 'format', '--config', config, id]);
      site.adopt(format.nodeChildProcess);
      await format;
      return new Child(site, name, client, { file: jvm.file, args: [...args, 'kafka.Kafka', config] });
    });
    const brokers = new Brokers(await Promise.all(members));
    for (const member of brokers.members) member.start();
    await brokers.whole();
    return brokers;
  }

  /** A connection for each use, because a kafkajs admin does not get over a topic or a broker that has gone. */
  async admin<Result>(work: (admin: Admin) => Promise<Result>): Promise<Result> {
    const admin = this.client.admin();
    try {
      await admin.connect();
      return await work(admin);
    } finally {
      await admin.disconnect();
    }
  }

  /** Waits until all three brokers serve, and have every partition in sync. */
  async whole(): Promise<void> {
    for (const { name, port } of this.members) await waitFor(name, () => isListening(port));
    const inSync = async (admin: Admin): Promise<boolean> => {
      const { brokers } = await admin.describeCluster();
      const { topics } = await admin.fetchTopicMetadata();
      return brokers.length === 3 && topics.every(({ partitions }) => partitions.every(({ isr }) => isr.length === 3));
    };
    await waitFor('every partition to be in sync', () => this.admin(inSync), 500);
  }
}

function configuration(folder: string, index: number, all: readonly Ports[]): Properties {
  const { client, internal } = all[index]!;
  return {
    'process.roles': 'broker,controller',
    'node.id': index + 1,
    'log.dirs': join(folder, 'data'),
    listeners: `PLAINTEXT://${loopback}:${client},CONTROLLER://${loopback}:${internal}`,
    'advertised.listeners': `PLAINTEXT://${loopback}:${client}`,
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': all.map((ports, at) => `${at + 1}@${loopback}:${ports.internal}`).join(','),
    'auto.create.topics.enable': false,

    'min.insync.replicas': 2,
    'offsets.topic.replication.factor': 3,
    'offsets.topic.num.partitions': 3,
    'transaction.state.log.num.partitions': 1,

    'group.initial.rebalance.delay.ms': 0,
    'broker.session.timeout.ms': 4000,
    'broker.heartbeat.interval.ms': 500,
    'replica.lag.time.max.ms': 10_000,

    'num.network.threads': 2,
    'num.io.threads': 4,
    'background.threads': 2,
    'log.cleaner.dedupe.buffer.size': 16 * 1024 * 1024,
    'log.index.size.max.bytes': 1024 * 1024,
  };
}
