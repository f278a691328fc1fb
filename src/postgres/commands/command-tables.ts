import type { Part } from '../../mutations/request.js';
import type { Message } from '../capture/read-record.js';
import type { Query } from '../database.js';
import type { Migration, PostgresSource } from '../tables/source.js';

export const COMMAND_TABLES: readonly Migration[] = [
  {
    name: 'commands',
    sql: `
      CREATE TABLE tidemark.streams (
        source text, id text, version integer NOT NULL, written_by xid8 NOT NULL,
        PRIMARY KEY (source, id)
      );
      CREATE TABLE tidemark.commands (
        source text, stream text, key text, fingerprint text NOT NULL, version integer NOT NULL, result text,
        stored_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (source, stream, key)
      )`,
  },
  {
    name: 'parts',
    sql: `
      ALTER TABLE tidemark.commands ADD COLUMN part jsonb;
      CREATE INDEX commands_by_request ON tidemark.commands ((part ->> 'request')) WHERE part ->> 'request' IS NOT NULL`,
  },
];

export interface StoredCommand {
  readonly streamId: string;
  readonly key: string;
  readonly part: Part | null;
  readonly fingerprint: string;
  readonly version: number;
  /** JSON, or null if the command returned nothing. */
  readonly result: string | null;
}

export interface CommandKey {
  readonly source: string;
  readonly streamId: string;
  readonly key: string;
}

/** Locks the stream until the transaction ends, and gives its next version. */
export async function extendStream(query: Query, { source, streamId }: CommandKey): Promise<number> {
  const [stream] = await query<{ version: number }>(
    `INSERT INTO tidemark.streams AS s VALUES ($1, $2, 1, pg_current_xact_id())
     ON CONFLICT (source, id) DO UPDATE SET version = s.version + 1, written_by = excluded.written_by
     RETURNING version,
       CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
    [source, streamId],
  );
  return stream!.version;
}

const STORED = 'SELECT stream AS "streamId", key, fingerprint, version, result, part FROM tidemark.commands';

export async function findCommand(query: Query, id: CommandKey): Promise<StoredCommand | undefined> {
  const text = `${STORED} WHERE (source, stream, key) = ($1, $2, $3)`;
  return (await query<StoredCommand>(text, [id.source, id.streamId, id.key]))[0];
}

/** One request's commands, on any stream. */
export function findParts(query: Query, source: string, request: string): Promise<StoredCommand[]> {
  return query(`${STORED} WHERE source = $1 AND part ->> 'request' = $2`, [source, request]);
}

/** Must be the transaction's last statement, so that the checkpoint message reaches Kafka after all its changes. */
export async function storeCommand(
  query: Query,
  source: string,
  { streamId, key, fingerprint, version, result, part }: StoredCommand,
  messagePrefix: string,
): Promise<void> {
  await query(
    `INSERT INTO tidemark.commands (source, stream, key, fingerprint, version, result, part)
     VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING pg_logical_emit_message(true, $8, $9::text)`,
    [
      source,
      streamId,
      key,
      fingerprint,
      version,
      result,
      part,
      messagePrefix,
      JSON.stringify({ streamId, version } satisfies Message),
    ],
  );
}

/** A page of the streams whose last command had committed when this snapshot was taken. */
export async function readCheckpoints(
  query: Query,
  { name }: PostgresSource,
  snapshot: string,
  after: string,
  limit: number,
): Promise<{ streamId: string; version: number }[]> {
  const exists = await query(`SELECT FROM pg_tables WHERE schemaname = 'tidemark' AND tablename = 'streams'`);
  if (exists.length === 0) return [];
  return query(
    `SELECT id AS "streamId", version FROM tidemark.streams
     WHERE source = $1 AND id > $2 AND pg_visible_in_snapshot(written_by, $3) ORDER BY id LIMIT $4`,
    [name, after, snapshot, limit],
  );
}
