import { SetupError } from '../../errors.js';
import type { Query } from '../database.js';
import type { Table } from '../tables/table.js';
import { sqlName } from './read-tables.js';

interface Found {
  readonly name: string;
  readonly type: string;
  readonly inKey: boolean;
  readonly generated: boolean;
  readonly sendsKey: boolean;
}

const COLUMNS = `
  SELECT a.attname AS name, a.attgenerated <> '' AS generated, c.relreplident IN ('d', 'f') AS "sendsKey",
    CASE t.typtype WHEN 'e' THEN 'enum' ELSE format_type(a.atttypid, a.atttypmod) END AS type,
    EXISTS (
      SELECT FROM pg_constraint k
      WHERE k.conrelid = c.oid AND k.contype = 'p' AND NOT k.condeferrable AND a.attnum = ANY(k.conkey)
    ) AS "inKey"
  FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
  WHERE c.oid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped`;

function problemOf({ fields, key }: Table, found: readonly Found[]): string | undefined {
  if (found.length === 0) return 'it does not exist';
  for (const { column, type } of fields) {
    const actual = found.find(({ name }) => name === column);
    if (!actual) return `it has no column ${column}`;
    if (actual.generated) return `${column} is a generated column, which the log leaves out`;
    if (!type.codec.sqlType.test(actual.type)) return `${column} is ${actual.type}, not ${type.codec.declared}`;
  }
  const primary = found.flatMap(({ name, inKey }) => (inKey ? name : [])).sort();
  const declared = key.map(({ column }) => column).sort();
  if (primary.join() !== declared.join())
    return `expected a primary key (${declared.join(', ')}) that is not deferrable`;
  return found[0]!.sendsKey ? undefined : 'expected its REPLICA IDENTITY to be DEFAULT or FULL';
}

/**
 * Values are decoded by their declared types, so a wrong one would give wrong documents. And once a table with no
 * primary key is published, PostgreSQL refuses its owners' updates.
 */
export async function checkTables(query: Query, tables: readonly Table[]): Promise<void> {
  for (const table of tables) {
    const problem = problemOf(table, await query<Found>(COLUMNS, [sqlName(table)]));
    if (problem) {
      throw new SetupError(
        `The table ${table.fullName} of the source ${table.source.name} is not as declared: ${problem}.`,
      );
    }
  }
}
