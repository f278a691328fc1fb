import type { TopicOptions } from '../../kafka/brokers.js';
import type { ConnectorConfig } from '../tables/existing-connector.js';
import type { RecordFormat } from '../tables/record-format.js';
import type { PostgresSource } from '../tables/source.js';
import type { Table } from '../tables/table.js';

const MAX_RECORD_BYTES = 16 * 1024 * 1024;
const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter';
const LISTS = ['table.include.list', 'column.include.list'];

/**
 * One partition, since Kafka orders nothing across partitions, and a heartbeat or a command's checkpoint must follow
 * the changes that it covers.
 */
export const OWN_TOPIC = { partitions: 1, maxRecordBytes: MAX_RECORD_BYTES } satisfies TopicOptions;

export const OWN_FORMAT: RecordFormat = {
  flattened: false,
  decimals: 'string',
  // Not Debezium's default, which is well enough known to turn up as a real value.
  placeholder: '__tidemark_unchanged_5c1e7b0d94a3',
};

/** The name of a source's connector, its slot and its publication, and the prefix of its logical messages. */
export function connectorName(namespacePrefix: string, { name }: PostgresSource): string {
  return `${namespacePrefix}tidemark_${name}`.toLowerCase().replaceAll('-', '_');
}

/** Without the namespace. */
export function topicOf({ source, fullName }: Table, namespacePrefix: string): string {
  if (!source.existing) return ownTopic(source);
  return `${source.existing.topicPrefix}.${fullName}`.slice(namespacePrefix.length);
}

export function ownTopic({ name }: PostgresSource): string {
  return `${name}-changes`;
}

function patterns(names: readonly string[]): string {
  return [...new Set(names.map((name) => name.replaceAll('.', '\\.')))].sort().join(',');
}

function converter(side: 'key' | 'value'): ConnectorConfig {
  return {
    [`${side}.converter`]: JSON_CONVERTER,
    [`${side}.converter.schemas.enable`]: 'false',
    [`${side}.converter.replace.null.with.default`]: 'false',
  };
}

export function connectorConfig(
  source: PostgresSource,
  tables: readonly Table[],
  address: string,
  namespacePrefix: string,
): ConnectorConfig {
  const name = connectorName(namespacePrefix, source);
  const url = new URL(address);
  const user = decodeURIComponent(url.username);
  const sslmode = url.searchParams.get('sslmode');
  return {
    name,
    'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
    'database.hostname': url.hostname,
    'database.port': url.port || '5432',
    'database.user': user,
    'database.password': decodeURIComponent(url.password),
    'database.dbname': decodeURIComponent(url.pathname.slice(1)) || user,
    ...(sslmode && { 'database.sslmode': sslmode === 'no-verify' ? 'require' : sslmode }),

    'plugin.name': 'pgoutput',
    'slot.name': name,
    'publication.name': name,
    'publication.autocreate.mode': 'filtered',
    'publish.via.partition.root': 'true',
    'snapshot.mode': 'when_needed',
    'table.include.list': patterns(tables.map(({ fullName }) => fullName)),
    'column.include.list': patterns(
      tables.flatMap(({ fullName, fields }) => fields.map(({ column }) => `${fullName}.${column}`)),
    ),
    'message.prefix.include.list': name,
    'skipped.operations': 'none',
    'tombstones.on.delete': 'false',
    // These keep the slot moving while no relay writes heartbeats.
    'heartbeat.interval.ms': '5000',
    'heartbeat.action.query': `SELECT pg_logical_emit_message(true, '${name}', '{}')`,

    'decimal.handling.mode': OWN_FORMAT.decimals,
    'unavailable.value.placeholder': OWN_FORMAT.placeholder,
    ...converter('key'),
    ...converter('value'),

    'topic.prefix': name,
    transforms: 'route',
    'transforms.route.type': 'org.apache.kafka.connect.transforms.RegexRouter',
    'transforms.route.regex': '.*',
    'transforms.route.replacement': namespacePrefix + ownTopic(source),
    'producer.override.max.request.size': String(MAX_RECORD_BYTES),
    'producer.override.linger.ms': '0',
    'poll.interval.ms': '10',
    'retriable.restart.connector.wait.ms': '2000',
  };
}

/** `wanted`, still capturing all that `running` does, so that old and new code can run side by side. */
export function widened(wanted: ConnectorConfig, running: ConnectorConfig): ConnectorConfig {
  const union = (list: string): string =>
    [...new Set(`${wanted[list]},${running[list] ?? ''}`.split(',').filter(Boolean))].sort().join(',');
  return { ...wanted, ...Object.fromEntries(LISTS.map((list) => [list, union(list)])) };
}
