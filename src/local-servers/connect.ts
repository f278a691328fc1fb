import { hash } from 'node:crypto';
import { dirname } from 'node:path';
import { kafkaJvm, writeProperties, type Properties } from './jvm.js';
import { loopback } from './ports.js';
import { fetchJars } from './programs/maven.js';
import type { Place, Server } from './server.js';

const debezium = 'io.debezium:debezium-connector-postgres:3.7.1.Final';

/** One Kafka Connect worker with Debezium. It is distributed because that mode keeps its connectors, in Kafka. */
export const connect: Server = {
  title: 'Kafka Connect',
  stopSignal: 'SIGTERM',
  address: ({ ports }) => `http://${loopback}:${ports.client}`,

  async prepare(place, task) {
    const { file, args } = await kafkaJvm(place.folder, 'io.debezium', task);
    const plugins = dirname(await fetchJars('Debezium', [debezium], task));
    const config = await writeProperties(place.folder, 'worker.properties', configuration(place, plugins));
    return { file, args: [...args, 'org.apache.kafka.connect.cli.ConnectDistributed', config] };
  },

  async isReady(place) {
    const response = await fetch(`${connect.address(place)}/health`, { signal: AbortSignal.timeout(15_000) });
    if (!response.ok) throw new Error(await response.text());
    await response.body?.cancel();
    return true;
  },
};

function configuration(place: Place, plugins: string): Properties {
  // Workers of two projects on one Kafka would otherwise form a cluster, and run each other's connectors.
  const cluster = `tidemark-connect-${hash('sha256', place.folder).slice(0, 8)}`;
  return {
    'bootstrap.servers': place.upstream ?? '',
    listeners: connect.address(place),
    'rest.advertised.host.name': loopback,
    'plugin.path': plugins,
    // The default also scans every class of every jar, which takes most of the start.
    'plugin.discovery': 'service_load',

    'key.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'connector.client.config.override.policy': 'All',
    'offset.flush.interval.ms': 200,

    'group.id': cluster,
    'config.storage.topic': `${cluster}-configs`,
    'config.storage.replication.factor': 1,
    'offset.storage.topic': `${cluster}-offsets`,
    'offset.storage.replication.factor': 1,
    'offset.storage.partitions': 1,
    'status.storage.topic': `${cluster}-status`,
    'status.storage.replication.factor': 1,
    'status.storage.partitions': 1,

    // By default the connectors of a killed worker wait five minutes for it to return.
    'scheduled.rebalance.max.delay.ms': 0,
    'session.timeout.ms': 6000,
    'heartbeat.interval.ms': 1000,
  };
}
