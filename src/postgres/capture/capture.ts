import pg from 'pg';
import type { Brokers } from '../../kafka/brokers.js';
import { differences } from '../../data/differences.js';
import { SetupError } from '../../errors.js';
import { once, pause } from '../../concurrency/retry.js';
import { Database, sqlStateOf } from '../database.js';
import { migrate } from '../migrate.js';
import type { ConnectorConfig } from '../tables/existing-connector.js';
import type { PostgresSource } from '../tables/source.js';
import type { Table } from '../tables/table.js';
import { checkTables } from './check-tables.js';
import { ConnectClient } from './connect-client.js';
import { connectorConfig, connectorName, OWN_TOPIC, ownTopic, topicOf, widened } from './connector-config.js';

const SLOT_IN_USE = '55006';
const SLOT_RELEASE_MS = 10_000;

export interface Addresses {
  readonly postgres: string;
  /** Undefined where a team registers the connector itself. */
  readonly connect: string | undefined;
}

export interface Slot {
  /** The connector has told PostgreSQL that Kafka has all before this LSN. */
  readonly confirmed: number;
  /** The current end of the write-ahead log. */
  readonly end: number;
  readonly retainedBytes: number;
}

const SLOT = `
  SELECT (confirmed_flush_lsn - '0/0')::float8 AS confirmed, (pg_current_wal_insert_lsn() - '0/0')::float8 AS end,
    coalesce(pg_current_wal_insert_lsn() - restart_lsn, 0)::float8 AS "retainedBytes"
  FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database() AND confirmed_flush_lsn IS NOT NULL`;

/** A source as it runs: its database, and the connector, slot and topics that carry its tables' changes. */
export class Capture {
  readonly database: Database;
  /** Of the slot, and of a connector that Tidemark derives. */
  readonly name: string;
  readonly topics: readonly string[];
  private readonly closing = new AbortController();

  readonly migrated = once(() => migrate(this.database, this.source.name, this.source.migrations));

  /** Once this has resolved, a connector that Tidemark registers leaves out no table or column of this code. */
  readonly prepared = once(() => this.register({ exactly: false }));

  constructor(
    readonly source: PostgresSource,
    readonly tables: readonly Table[],
    private readonly brokers: Brokers,
    /** Throws while the servers are starting and have no addresses yet. */
    private readonly addresses: () => Addresses,
  ) {
    if (source.existing && !source.existing.topicPrefix.startsWith(brokers.prefix)) {
      throw new SetupError(
        `With TIDEMARK_NAMESPACE set, the topic.prefix of the source ${source.name} must begin with ${brokers.prefix}.`,
      );
    }
    this.database = new Database(() => addresses().postgres);
    this.name = source.existing?.slot ?? connectorName(brokers.prefix, source);
    this.topics = [...new Set(tables.map((table) => topicOf(table, brokers.prefix)))];
  }

  config(): ConnectorConfig {
    return connectorConfig(this.source, this.tables, this.addresses().postgres, this.brokers.prefix);
  }

  /** Undefined where Tidemark does not run the connector. */
  client(): ConnectClient | undefined {
    const { connect } = this.addresses();
    return connect && !this.source.existing ? new ConnectClient(connect, this.name, this.closing.signal) : undefined;
  }

  /** Undefined until the connector has made it. */
  async slot(): Promise<Slot | undefined> {
    return (await this.database.query<Slot>(SLOT, [this.name]))[0];
  }

  /** The tables that are missing from a derived connector's publication. */
  async unpublished(): Promise<Table[]> {
    if (this.source.existing) return [];
    const text = `SELECT schemaname || '.' || tablename AS name FROM pg_publication_tables WHERE pubname = $1`;
    const published = await this.database.query<{ name: string }>(text, [this.name]);
    return this.tables.filter(({ fullName }) => !published.some(({ name }) => name === fullName));
  }

  async ensureTopic(): Promise<void> {
    const topic = ownTopic(this.source);
    await this.brokers.ensureTopic(topic, OWN_TOPIC);
    if ((await this.brokers.offsetRanges(topic)).length > 1) {
      throw new SetupError(`The topic ${topic} must have one partition. Delete it, and Tidemark makes it again.`);
    }
  }

  /**
   * Creates or updates the connector. Unless `exactly`, it keeps capturing tables and columns that other code asked
   * for.
   */
  async register({ exactly }: { exactly: boolean }): Promise<void> {
    await this.migrated();
    await checkTables(this.database.query, this.tables);
    if (!this.source.existing) await this.ensureTopic();
    const client = this.client();
    if (!client) return;
    await this.database.exclusively(this.name, async () => {
      const running = await client.config();
      const wanted = running && !exactly ? widened(this.config(), running) : this.config();
      const changed = differences(wanted, running).length > 0;
      // Stop it first, so that no task with the old include lists is still skipping changes when this returns.
      if (running && changed) await client.stop();
      if (changed) await client.configure(wanted);
      if (running && (changed || (await client.status())?.connector.state === 'STOPPED')) await client.resume();
    });
  }

  /** Removes a derived connector with its offsets, its slot and its publication. */
  async remove(): Promise<void> {
    if (this.source.existing) return;
    const client = this.client();
    if (await client?.config()) await client!.remove();
    const drop = `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
      WHERE slot_name = $1 AND database = current_database()`;
    for (const deadline = performance.now() + SLOT_RELEASE_MS; ; await pause(100)) {
      try {
        await this.database.query(drop, [this.name]);
        break;
      } catch (error) {
        if (sqlStateOf(error) !== SLOT_IN_USE) throw error;
        if (performance.now() < deadline) continue;
        throw new SetupError(`The slot ${this.name} is in use. Delete its connector, or set KAFKA_CONNECT_URL.`);
      }
    }
    await this.database.query(`DROP PUBLICATION IF EXISTS ${pg.escapeIdentifier(this.name)}`);
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.database.close();
  }
}
