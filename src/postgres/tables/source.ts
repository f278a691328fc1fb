import { checkName } from '../../model/names.js';
import { describeExisting, type ConnectorConfig, type ExistingConnector } from './existing-connector.js';

export interface Migration {
  /** Each name runs once in a database. */
  readonly name: string;
  readonly sql: string;
}

/** One PostgreSQL database, and the connector that carries its changes. */
export interface PostgresSource {
  readonly name: string;
  readonly setting: string;
  readonly migrations: readonly Migration[];
  readonly existing: ExistingConnector | undefined;
}

export function defineSource(options: {
  readonly name: string;
  /** The setting that holds the database's address. `POSTGRES_URL` if omitted. */
  readonly setting?: string;
  /** Run in order, before the first command and before the connector is registered. */
  readonly migrations?: readonly Migration[];
  /** The configuration of a Debezium connector that already runs. If omitted, Tidemark derives one of its own. */
  readonly existing?: ConnectorConfig;
}): PostgresSource {
  const { name, setting = 'POSTGRES_URL', migrations = [], existing } = options;
  checkName('source', name);
  return { name, setting, migrations, existing: existing && describeExisting(name, existing) };
}

/**
 * The aggregate name for a source's streams, in consistency tokens and checkpoints. No real aggregate's name has a dot.
 */
export function aggregateOf({ name }: PostgresSource): string {
  return `sql.${name}`;
}

/** A log's epoch rises when MongoDB is restored. That does not touch PostgreSQL, so a source's epoch never changes. */
export const EPOCH = 1;
