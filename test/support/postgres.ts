import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { startServers } from '../../src/local-servers/index.js';

/** A PostgreSQL and a Connect that belong to one test file, which may therefore kill them. */
export async function startPostgresServers() {
  const directory = await mkdtemp(join(tmpdir(), 'tidemark-postgres-'));
  const env = { KAFKA_BROKERS: process.env.KAFKA_BROKERS };
  const { settings, stop } = await startServers({ needed: ['postgres', 'connect'], directory, env });
  return {
    directory,
    settings,
    async stop() {
      await stop();
      for (const path of [await realpath(join(directory, 'postgres/data')), directory]) {
        await rm(path, { recursive: true, force: true });
      }
    },
  };
}

export type PostgresServers = Awaited<ReturnType<typeof startPostgresServers>>;

/** Plain SQL, as any other tool would send it. */
export async function sql(url: string | undefined, text: string, values?: unknown[]): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query(text, values)].flat().at(-1)!.rows;
  } finally {
    await client.end();
  }
}

export async function callConnect(url: string | undefined, method: string, path: string, body?: object): Promise<any> {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${url}/connectors${path}`, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text && JSON.parse(text);
}

/** What a team's own connector says of its database. */
export function teamConnector(address: string, name: string): Record<string, string> {
  const url = new URL(address);
  return {
    'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
    'plugin.name': 'pgoutput',
    'database.hostname': url.hostname,
    'database.port': url.port,
    'database.user': url.username,
    'database.password': url.password,
    'database.dbname': url.pathname.slice(1),
    'slot.name': name,
    'publication.name': name,
    'topic.creation.default.partitions': '3',
    'topic.creation.default.replication.factor': '1',
    'poll.interval.ms': '20',
  };
}

export const FLATTEN = {
  transforms: 'unwrap',
  'transforms.unwrap.type': 'io.debezium.transforms.ExtractNewRecordState',
  'transforms.unwrap.delete.tombstone.handling.mode': 'rewrite-with-tombstone',
  'transforms.unwrap.replace.null.with.default': 'false',
  'transforms.unwrap.add.fields': 'op,lsn,txId',
};
