import { z } from 'zod';
import type { IncomingRecord } from '../../kafka/record.js';
import type { RecordFormat } from '../tables/record-format.js';
import type { Field, Table } from '../tables/table.js';
import { fill, keyFrom, type Cells, type Change, type RowChange } from './change.js';
import { isStruct, parseRecord, type Struct } from './parse-record.js';
import type { Stamp } from './position.js';

/** What one topic holds for one projection. */
export interface TopicContents {
  readonly format: RecordFormat;
  readonly tables: readonly Table[];
  /** The prefix of the logical messages that Tidemark writes. Undefined where it writes none. */
  readonly messagePrefix: string | undefined;
}

const message = z.union([
  z.object({ at: z.int(), tick: z.string().default(''), series: z.int() }),
  z.object({ streamId: z.string(), version: z.int() }),
  z.object({}).strict(),
]);

/** The content of a logical message: a heartbeat, a command's checkpoint, or nothing. */
export type Message = z.infer<typeof message>;

function cellsOf(fields: readonly Field[], row: Struct, { decimals, placeholder }: RecordFormat): Cells {
  const cells: Cells = { values: {} };
  for (const field of fields) {
    const raw = row[field.column];
    if (raw === placeholder) (cells.unchanged ??= []).push(field.name);
    else fill(cells, field, raw, (value) => field.type.codec.fromRecord(value, decimals));
  }
  return cells;
}

function keyOf(table: Table, { values, faults, unchanged }: Cells): string {
  for (const { name } of table.key) {
    const fault = unchanged?.includes(name) ? 'it is too large' : faults?.[name];
    if (fault) throw new Error(`The key of ${table.fullName} cannot be read: ${fault}.`);
  }
  return keyFrom(table.key, values);
}

function stampOf(op: unknown, lsn: unknown, txId: unknown, sequence: unknown): Stamp | undefined {
  if (typeof lsn !== 'number' || typeof op !== 'string') return undefined;
  if (op === 'r') return { kind: 'snapshot', lsn };
  const lastCommit = typeof sequence === 'string' ? /^\["(\d+)"/.exec(sequence)?.[1] : undefined;
  return { kind: 'log', lsn, txId: typeof txId === 'number' ? txId : undefined, lastCommit: Number(lastCommit ?? 0) };
}

function rowChange(
  table: Table,
  row: unknown,
  deleted: boolean,
  stamp: Stamp | undefined,
  format: RecordFormat,
): RowChange {
  if (!isStruct(row)) throw new Error(`Expected the change to carry a row of ${table.fullName}.`);
  const cells = cellsOf(deleted ? table.key : table.fields, row, format);
  return { kind: 'row', table, key: keyOf(table, cells), cells: deleted ? null : cells, stamp };
}

function readFlattened({ key, value }: IncomingRecord, { format, tables }: TopicContents): Change[] {
  const table = tables[0]!;
  const row = parseRecord(value);
  if (!row) return [rowChange(table, parseRecord(key), true, undefined, format)];
  const added = (name: string): unknown => row[`__${name}`] ?? row[`__source_${name}`];
  const stamp = stampOf(row.__op, added('lsn'), added('txId'), added('sequence'));
  return [rowChange(table, row, String(row.__deleted) === 'true' || row.__op === 'd', stamp, format)];
}

function readMessage({ topic, offset }: IncomingRecord, sent: unknown, contents: TopicContents): Change[] {
  if (!isStruct(sent) || sent.prefix !== contents.messagePrefix) return [];
  const content = message.parse(JSON.parse(Buffer.from(String(sent.content), 'base64').toString()));
  if ('at' in content)
    return [{ kind: 'beat', topic, offset, at: content.at, tick: content.tick, series: content.series }];
  if (!('streamId' in content)) return [];
  return [
    { kind: 'checkpoint', source: contents.tables[0]!.source, streamId: content.streamId, version: content.version },
  ];
}

/** Translates a Debezium record into changes to these tables. Throws for a record that it cannot interpret. */
export function readRecord(record: IncomingRecord, contents: TopicContents): Change[] {
  const { format, tables } = contents;
  if (format.flattened) return readFlattened(record, contents);
  const envelope = parseRecord(record.value, ({ after, before }) => after ?? before);
  // A tombstone only repeats the delete before it.
  if (!envelope) return [];
  const { op, source } = envelope;
  if (op === undefined && 'ts_ms' in envelope) return []; // Debezium's own heartbeat.
  if (!isStruct(source) || typeof source.lsn !== 'number') {
    throw new Error('Expected a Debezium envelope with source.lsn. If the connector flattens, declare its transform.');
  }
  if (op === 'm') return readMessage(record, envelope.message, contents);

  const { lsn } = source;
  const table = tables.find(({ schema, name }) => name === source.table && schema === source.schema);
  const changes: Change[] = [];
  if (table && op === 't') {
    changes.push({ kind: 'truncate', table, lsn });
  } else if (table) {
    // An incremental snapshot runs beside the log, and its LSN says nothing of the row's age.
    const stamp = source.snapshot === 'incremental' ? undefined : stampOf(op, lsn, source.txId, source.sequence);
    changes.push(rowChange(table, op === 'd' ? envelope.before : envelope.after, op === 'd', stamp, format));
  }
  const endsTable = contents.messagePrefix === undefined && source.snapshot === 'last_in_data_collection';
  if (source.snapshot === 'last' || endsTable) changes.push({ kind: 'sweep', tables, lsn });
  return changes;
}
