import type { Source } from '../../consumer/source.js';
import type { Builder, Target } from '../../projector/builder.js';
import type { BoardStore } from '../../rows/board-store.js';
import type { Capture } from '../capture/capture.js';
import type { Change } from '../capture/change.js';
import { OWN_FORMAT, OWN_TOPIC, topicOf } from '../capture/connector-config.js';
import { readRecord } from '../capture/read-record.js';
import { readAgain } from '../capture/read-tables.js';
import type { Query } from '../database.js';
import { EPOCH, type PostgresSource } from '../tables/source.js';
import type { Table } from '../tables/table.js';
import { parkedNode } from './park-rows.js';
import { reconcileTables } from './reconcile-tables.js';
import { tableHistory } from './table-history.js';
import { tablesOf, type TableProjection } from './table-projection.js';
import { TableWriter } from './table-writer.js';

export interface TableBuilderContext {
  readonly board: BoardStore;
  readonly namespacePrefix: string;
  readonly captureOf: (source: PostgresSource) => Capture;
}

function sourceFor(topic: string, tables: readonly Table[], capture: Capture, board: BoardStore): Source<Change[]> {
  const { existing } = capture.source;
  const contents = {
    tables,
    format: existing?.format ?? OWN_FORMAT,
    messagePrefix: existing ? undefined : capture.name,
  };
  return {
    topic,
    topicOptions: existing ? undefined : OWN_TOPIC,
    decode: (record) => readRecord(record, contents),
    history: tableHistory(capture, tables, () => board.view.watermark(topic) !== undefined),
  };
}

/**
 * Turns the newest heartbeat into a watermark: a generation that has read past its offset is fresh as of its instant.
 */
async function publishWatermark(board: BoardStore, changes: readonly Change[]): Promise<void> {
  const beats = changes.filter((change) => change.kind === 'beat');
  for (const [topic, heard] of Map.groupBy(beats, (beat) => beat.topic)) {
    const { at, tick, offset, series } = heard.at(-1)!;
    const known = board.view.watermark(topic)?.series ?? 0;
    await board.publishWatermark({ topic, at, tick, offsets: [offset + 1], series: Math.max(series, known) });
  }
}

/** Builds a projection from the changes of its tables. */
export function tableBuilder(projection: TableProjection, context: TableBuilderContext): Builder<Change[]> {
  const { board, namespacePrefix, captureOf } = context;
  const queryFor = ({ source }: Table): Query => captureOf(source).database.query;
  const writerFor = (target: Target): TableWriter =>
    new TableWriter(projection, target, (changes) => readAgain(queryFor, changes));
  // With the children read first, a new generation writes each document once, when its root arrives.
  const topics = Map.groupBy(tablesOf(projection).reverse(), (table) => topicOf(table, namespacePrefix));

  return {
    model: projection,
    aggregates: [],
    sources: [...topics].map(([topic, tables]) => sourceFor(topic, tables, captureOf(tables[0]!.source), board)),
    epoch: () => Promise.resolve(EPOCH),

    writeTo(target) {
      const writer = writerFor(target);
      return {
        async handle(records, signal) {
          const changes = records.flat();
          await publishWatermark(board, changes);
          await writer.apply(changes, signal);
          return new Map();
        },
        handleHistory: (pages, signal) => writer.apply(pages.flat(), signal),
        resume: (work, signal) => writer.refresh(work.map(parkedNode), signal),
      };
    },

    reconcile: (target, cursor, signal) =>
      reconcileTables({ projection, target, queryFor, writer: writerFor(target), signal }, cursor),
  };
}
