import { nextEvents } from '../../consumer/runs.js';
import type { FoldedRow } from '../../domain/fold.js';
import type { Projection } from '../../model/projection.js';
import type { Replay } from '../../outbox/replay.js';
import { markKeyOf, type MarkDocument, type RowDocument } from '../../rows/documents.js';
import type { GuardedWrite } from '../../rows/guarded-write.js';
import type { RowStore } from '../../rows/row-store.js';
import { rowWriter } from '../../rows/row-write.js';
import { markWrites } from './checkpoint-writes.js';
import { expectsNoRepeats, planRound, runsToLookUp, type Batch, type MarkOf, type Round } from './round.js';

/** Where a round reads from: the stored copy of a projection, or a draft on top of it. */
export interface RowSource {
  /** True while streams that begin in a batch have been turning out to be new. Each round updates it. */
  meetsNoRepeats: boolean;
  readRows(ids: readonly string[]): Promise<Map<string, RowDocument>>;
  readMarks(streams: readonly string[]): Promise<Map<string, MarkDocument>>;
}

/** A round, with the documents that it starts from. */
export interface ReadRound {
  readonly round: Round;
  readonly rows: ReadonlyMap<string, RowDocument>;
  /** Empty unless the projection gathers streams. With one stream a row, the row's version is the mark. */
  readonly marks: ReadonlyMap<string, MarkDocument>;
}

export interface RoundWrites {
  readonly rows: readonly GuardedWrite<RowDocument>[];
  readonly marks: readonly GuardedWrite<MarkDocument>[];
}

/** Reads all that a batch's next round needs: its marks, any events that are missing, and the rows that they touch. */
export async function readRound(
  { projection, replay }: { readonly projection: Projection; readonly replay: Replay },
  source: RowSource,
  batch: Batch,
): Promise<ReadRound> {
  const keys = runsToLookUp(batch, source.meetsNoRepeats).map(({ stream }) => markKeyOf(projection, stream));

  async function planFrom(versions: ReadonlyMap<string, { readonly version: number }>): Promise<Round> {
    const markOf: MarkOf = ({ stream }) => versions.get(markKeyOf(projection, stream))?.version ?? 0;
    source.meetsNoRepeats = expectsNoRepeats(batch, markOf, source.meetsNoRepeats);
    return planRound(projection, batch, markOf, await nextEvents(replay, batch.pending, markOf));
  }

  if (!projection.gathers) {
    const rows = await source.readRows(keys);
    return { round: await planFrom(rows), rows, marks: new Map() };
  }
  const marks = await source.readMarks(keys);
  const round = await planFrom(marks);
  return { round, rows: await source.readRows([...new Set(round.steps.flatMap((step) => step.keys))]), marks };
}

/** The writes that store what a round has folded, each guarded by the document that it read. */
export function writesOf(store: RowStore, read: ReadRound, folded: ReadonlyMap<string, FoldedRow>): RoundWrites {
  const write = rowWriter(store);
  return {
    rows: [...folded].map(([key, row]) => write(key, read.rows.get(key), row)),
    marks: store.model.gathers ? markWrites(read.round.steps, read.marks) : [],
  };
}
