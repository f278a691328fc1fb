// Tables
export { defineSource } from './tables/source.js';
export type { Migration, PostgresSource } from './tables/source.js';
export type { ConnectorConfig } from './tables/existing-connector.js';
export { defineTable } from './tables/table.js';
export type { Table } from './tables/table.js';
export { column } from './tables/columns.js';
export type { Column } from './tables/columns.js';

// Documents
export { defineTableProjection, many, one } from './documents/table-projection.js';
export type { Nested, TableProjection } from './documents/table-projection.js';

// Commands
export { sqlCommand, sqlCreateCommand } from './commands/sql-command.js';
export type { SendSql, Sql, SqlCommand, SqlSent } from './commands/sql-command.js';
