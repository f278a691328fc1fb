import pg from 'pg';
import type { Query } from '../database.js';
import type { Field, Table } from '../tables/table.js';
import { fill, keyFrom, type Cells, type RowChange } from './change.js';
import { sees, type Read } from './position.js';

/** The columns of a query that say what it saw. The snapshot is taken first, and the log's end after it. */
export const STAMP = `pg_current_snapshot()::text AS snapshot, (pg_current_wal_insert_lsn() - '0/0')::float8 AS lsn`;

type Texts = (string | null)[];

export function sqlName({ schema, name }: Table): string {
  return `${pg.escapeIdentifier(schema)}.${pg.escapeIdentifier(name)}`;
}

function nameOf({ column }: Field): string {
  return `t.${pg.escapeIdentifier(column)}`;
}

/** Times go through JSON, whose spelling of them does not depend on the server's DateStyle. */
function asText(field: Field): string {
  const { declared } = field.type.codec;
  if (declared === 'timestamptz') return `(to_json(${nameOf(field)} AT TIME ZONE 'UTC') #>> '{}') || 'Z'`;
  return declared.startsWith('json') ? `${nameOf(field)}::text` : `to_json(${nameOf(field)}) #>> '{}'`;
}

/** Reads rows and their stamp in one statement, so that both come from one snapshot. No rows still gives a stamp. */
async function select(
  query: Query,
  table: Table,
  rest: string,
  values: unknown[],
): Promise<{ stamp: Read; rows: Texts[] }> {
  const rows = `SELECT to_json(ARRAY[${table.fields.map(asText).join(', ')}]) FROM ${sqlName(table)} t ${rest}`;
  const [found] = await query<Read & { rows: Texts[] }>(`SELECT ${STAMP}, to_json(ARRAY(${rows})) AS rows`, values);
  return { stamp: { kind: 'read', lsn: found!.lsn, snapshot: found!.snapshot }, rows: found!.rows };
}

/** A row whose key does not fit its type has no place in any document. */
function changesOf(table: Table, { stamp, rows }: { stamp: Read; rows: Texts[] }): RowChange[] {
  return rows.flatMap((texts) => {
    const cells: Cells = { values: {} };
    table.fields.forEach((field, index) => fill(cells, field, texts[index], field.type.codec.fromText));
    if (table.key.some(({ name }) => cells.faults?.[name])) return [];
    return { kind: 'row', table, key: keyFrom(table.key, cells.values), cells, stamp };
  });
}

/** The rows after a cursor, in the order of the primary key. The last page has no `next`. */
export async function readPage(
  query: Query,
  table: Table,
  after: Texts | null,
  limit: number,
): Promise<{ changes: RowChange[]; next: Texts | null }> {
  const key = table.key.map(nameOf).join(', ');
  const where = after ? `WHERE (${key}) > (${after.map((_, index) => `$${index + 1}`).join(', ')})` : '';
  const found = await select(query, table, `${where} ORDER BY ${key} LIMIT ${limit}`, after ?? []);
  const last = found.rows[limit - 1];
  const next = last ? table.key.map((field) => last[table.fields.indexOf(field)]!) : null;
  return { changes: changesOf(table, found), next };
}

/** The rows in which these fields hold one of the keys. */
export async function readMatching(
  query: Query,
  table: Table,
  fields: readonly Field[],
  keys: readonly string[],
): Promise<{ changes: RowChange[]; stamp: Read }> {
  const tuples = keys.map((key) => JSON.parse(key) as unknown[]);
  const where = fields.map((field, index) => `${nameOf(field)} = ANY($${index + 1})`).join(' AND ');
  const values = fields.map((_, index) => tuples.map((tuple) => tuple[index]));
  const found = await select(query, table, `WHERE ${where}`, values);
  const wanted = new Set(keys);
  const changes = changesOf(table, found).filter(({ cells }) => wanted.has(keyFrom(fields, cells!.values)));
  return { changes, stamp: found.stamp };
}

/** The rows that these changes are about, as they are now. One that is not there comes back as a delete. */
export async function readAgain(
  queryFor: (table: Table) => Query,
  changes: readonly RowChange[],
): Promise<RowChange[]> {
  const tables = [...Map.groupBy(changes, ({ table }) => table)].map(async ([table, asked]) => {
    const keys = [...new Set(asked.map(({ key }) => key))];
    const { changes: present, stamp } = await readMatching(queryFor(table), table, table.key, keys);
    // Logical decoding can emit a commit just before queries see it, or long before if it is waiting for a standby.
    if (asked.some((change) => change.stamp?.kind === 'log' && !sees(stamp, change.stamp))) {
      throw new Error(`A commit to ${table.fullName} is in Kafka and not yet visible in PostgreSQL.`);
    }
    const byKey = new Map(present.map((change) => [change.key, change]));
    return keys.map((key): RowChange => byKey.get(key) ?? { kind: 'row', table, key, cells: null, stamp });
  });
  return (await Promise.all(tables)).flat();
}
