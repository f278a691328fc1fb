import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { kafkaJvm, writeProperties, type Properties } from './jvm.js';
import { isListening, loopback } from './ports.js';
import { run } from './programs/run.js';
import type { Place, Server } from './server.js';

/** One process that is both the broker and its KRaft controller. */
export const kafka: Server = {
  title: 'Kafka',
  stopSignal: 'SIGTERM',
  address: ({ ports }) => `${loopback}:${ports.client}`,

  async prepare(place, task) {
    const { file, args } = await kafkaJvm(place.folder, 'kafka.server.KafkaRaftServer', task);
    const config = await writeProperties(place.folder, 'server.properties', configuration(place));
    if (!existsSync(join(place.folder, 'data/meta.properties'))) {
      const format = ['format', '--config', config, `--cluster-id=${randomBytes(16).toString('base64url')}`];
      await run(file, [...args, 'kafka.tools.StorageTool', ...format], task);
    }
    return { file, args: [...args, 'kafka.Kafka', config] };
  },

  // The broker opens this port last, once the controller has let it into the cluster.
  isReady: ({ ports }) => isListening(ports.client),
};

function configuration({ folder, ports }: Place): Properties {
  return {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'log.dirs': join(folder, 'data'),
    listeners: `PLAINTEXT://${loopback}:${ports.client},CONTROLLER://${loopback}:${ports.internal}`,
    'advertised.listeners': `PLAINTEXT://${loopback}:${ports.client}`,
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@${loopback}:${ports.internal}`,
    'auto.create.topics.enable': false,

    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 2,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'share.coordinator.state.topic.replication.factor': 1,
    'share.coordinator.state.topic.min.isr': 1,
    'share.coordinator.state.topic.num.partitions': 1,

    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    // After a crash the broker cannot register again until its old session has run out.
    'broker.session.timeout.ms': 6000,
    'broker.heartbeat.interval.ms': 500,

    'num.network.threads': 2,
    'num.io.threads': 4,
    'background.threads': 2,
    'log.cleaner.dedupe.buffer.size': 16 * 1024 * 1024,
    'log.index.size.max.bytes': 1024 * 1024,
    // Deleted topics give their files back at once, not a minute later.
    'log.segment.delete.delay.ms': 1000,
    'log.initial.task.delay.ms': 1000,
  };
}
