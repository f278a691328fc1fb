import { SetupError } from '../../errors.js';
import type { RecordFormat } from './record-format.js';

export type ConnectorConfig = Readonly<Record<string, string>>;

/** What Tidemark needs to know of a connector that it did not derive. */
export interface ExistingConnector {
  readonly topicPrefix: string;
  readonly slot: string;
  readonly format: RecordFormat;
  /** Settings that work, at a price. */
  readonly warnings: readonly string[];
}

const FLATTEN = 'io.debezium.transforms.ExtractNewRecordState';

function listOf(value = ''): string[] {
  return value.split(/[\s,]+/).filter(Boolean);
}

/** The settings that may have only these values. The first is Debezium's default. */
const ACCEPTED = {
  'decimal.handling.mode': ['precise', 'string'],
  'time.precision.mode': ['adaptive', 'adaptive_time_microseconds'],
  'key.converter': ['org.apache.kafka.connect.json.JsonConverter'],
  'value.converter': ['org.apache.kafka.connect.json.JsonConverter'],
  'key.converter.decimal.format': ['BASE64'],
  'value.converter.decimal.format': ['BASE64'],
  'topic.delimiter': ['.'],
  'message.key.columns': [''],
  'errors.tolerance': ['none'],
  // Freshness rests on the slot moving only past what Kafka has acknowledged.
  'lsn.flush.mode': ['connector'],
  'flush.lsn.source': ['true'],
};

function flattenProblem(config: ConnectorConfig, transform: string): string | undefined {
  const setting = (name: string): string => `transforms.${transform}.${name}`;
  if (config[setting('type')] !== FLATTEN) return `${setting('type')} must be ${FLATTEN}, the one transform it reads`;
  const [mode, older] = [setting('delete.tombstone.handling.mode'), setting('delete.handling.mode')];
  if (config[mode] === 'drop') return `${mode}=drop drops deletes; set it to rewrite`;
  if (config[mode] === undefined && config[older] === 'drop') return `${older}=drop drops deletes; set it to rewrite`;
  if (config[mode] === undefined && config[older] === undefined) {
    return `${mode} is not set, and some versions of Debezium then drop deletes; set it to rewrite`;
  }
  if (config[setting('replace.null.with.default')] !== 'false') {
    return `${setting('replace.null.with.default')} must be false, or NULL reads as the column's default`;
  }
  if ((config[setting('add.fields.prefix')] ?? '__') !== '__') return `${setting('add.fields.prefix')} must be __`;
  return undefined;
}

function problemOf(config: ConnectorConfig): string | undefined {
  if (!config['topic.prefix']) {
    return config['database.server.name']
      ? 'database.server.name has been topic.prefix since Debezium 2; rename it'
      : 'topic.prefix is missing';
  }
  if (listOf(config['skipped.operations']).some((operation) => ['c', 'u', 'd'].includes(operation))) {
    return `skipped.operations=${config['skipped.operations']} drops changes; set it to none`;
  }
  for (const [setting, values] of Object.entries(ACCEPTED)) {
    if (!values.includes(config[setting] ?? values[0]!)) return `${setting} must be ${values.join(' or ') || 'unset'}`;
  }
  if (config['value.converter.replace.null.with.default'] !== 'false') {
    return "value.converter.replace.null.with.default must be false, or NULL reads as the column's default";
  }
  return listOf(config.transforms)
    .map((transform) => flattenProblem(config, transform))
    .find(Boolean);
}

/** Refuses a configuration whose records would give wrong documents, and names the setting. */
export function describeExisting(source: string, config: ConnectorConfig): ExistingConnector {
  const problem = problemOf(config);
  if (problem) throw new SetupError(`Tidemark cannot follow the connector of the source ${source}: ${problem}.`);

  const flattened = listOf(config.transforms).length > 0;
  const warnings: string[] = [];
  if (flattened || listOf(config['skipped.operations'] ?? 't').includes('t')) {
    const cause = flattened ? 'ExtractNewRecordState drops it' : 'skipped.operations is not none';
    warnings.push(`After a TRUNCATE the rows stay until a repair or a rebuild, since ${cause}`);
  }
  if (!(Number(config['heartbeat.interval.ms']) > 0 && config['heartbeat.action.query'])) {
    warnings.push('Without heartbeat.interval.ms and heartbeat.action.query, asOf ages while the tables are quiet');
  }
  return {
    topicPrefix: config['topic.prefix']!,
    slot: config['slot.name'] ?? 'debezium',
    format: {
      flattened,
      decimals: config['decimal.handling.mode'] === 'string' ? 'string' : 'precise',
      placeholder: config['unavailable.value.placeholder'] ?? '__debezium_unavailable_value',
    },
    warnings,
  };
}
