import type { Database } from './database.js';
import type { Migration } from './tables/source.js';

const BOOKKEEPING = `
  CREATE SCHEMA IF NOT EXISTS tidemark;
  CREATE TABLE tidemark.migrations (owner text, name text, PRIMARY KEY (owner, name))`;

/** Runs the migrations that this database has not had, in one transaction, while other processes wait. */
export async function migrate(database: Database, owner: string, migrations: readonly Migration[]): Promise<void> {
  if (migrations.length === 0) return;
  await database.exclusively('tidemark migrations', async (query) => {
    const known = await query(`SELECT FROM pg_tables WHERE schemaname = 'tidemark' AND tablename = 'migrations'`);
    if (known.length === 0) await query(BOOKKEEPING);
    const done = await query<{ name: string }>('SELECT name FROM tidemark.migrations WHERE owner = $1', [owner]);
    for (const { name, sql } of migrations) {
      if (done.some((migration) => migration.name === name)) continue;
      await query(sql);
      await query('INSERT INTO tidemark.migrations VALUES ($1, $2)', [owner, name]);
    }
  });
}
