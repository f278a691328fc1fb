import { messageOf } from '../../errors.js';
import type { Tick } from '../../consistency/instant.js';
import type { PostgresSource } from '../tables/source.js';
import type { Field, Table } from '../tables/table.js';
import type { Stamp } from './position.js';

/** A row's declared columns, by field name. */
export interface Cells {
  readonly values: Record<string, unknown>;
  /** The fields whose values do not fit their types, with the causes. They are null in `values`. */
  faults?: Record<string, string>;
  /** The fields that the record leaves out, as it does with a large value that did not change. */
  unchanged?: string[];
}

export interface RowChange {
  readonly kind: 'row';
  readonly table: Table;
  /** The key's values, as a JSON array. */
  readonly key: string;
  /** Null for a row that is not there. */
  readonly cells: Cells | null;
  /** Undefined when nothing says how old the change is. The row is then read from PostgreSQL. */
  readonly stamp: Stamp | undefined;
}

/** What a record, or a page of PostgreSQL's own rows, tells a projection. */
export type Change =
  | RowChange
  | { readonly kind: 'truncate'; readonly table: Table; readonly lsn: number }
  /**
   * Every row of these tables has been sent since `lsn`. A row that was not may have been deleted without our seeing
   * it.
   */
  | { readonly kind: 'sweep'; readonly tables: readonly Table[]; readonly lsn: number }
  /** A checkpoint: all of a command's changes have been sent. */
  | {
      readonly kind: 'checkpoint';
      readonly source: PostgresSource;
      readonly streamId: string;
      readonly version: number;
    }
  /** Every commit before this instant has been sent. */
  | {
      readonly kind: 'beat';
      readonly topic: string;
      readonly offset: number;
      readonly at: number;
      readonly tick: Tick;
      readonly series: number;
    };

/** Sets one field from its column's raw value, or notes why it does not fit. */
export function fill<Raw>(cells: Cells, field: Field, raw: Raw | null | undefined, read: (raw: Raw) => unknown): void {
  try {
    if (raw === undefined) throw new Error('the connector does not send this column');
    if (raw === null && !field.type.isNullable) throw new Error('expected a value, got NULL');
    cells.values[field.name] = raw === null ? null : read(raw);
  } catch (error) {
    cells.values[field.name] = null;
    (cells.faults ??= {})[field.name] = `${field.column}: ${messageOf(error)}`;
  }
}

export function keyFrom(fields: readonly Field[], values: Readonly<Record<string, unknown>>): string {
  return JSON.stringify(fields.map(({ name }) => values[name]));
}

/** Asks for a row to be read from PostgreSQL. */
export function lookUp(table: Table, key: string): RowChange {
  return { kind: 'row', table, key, cells: null, stamp: undefined };
}
