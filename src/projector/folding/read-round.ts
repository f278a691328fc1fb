import { nextEvents } from '../../consumer/runs.js';
import type { FoldedRow } from '../../domain/fold.js';
import type { Projection } from '../../model/projection.js';
import type { Replay } from '../../outbox/replay.js';
import { checkpointKeyOf, type CheckpointDocument, type RowDocument } from '../../rows/documents.js';
import type { GuardedWrite } from '../../rows/guarded-write.js';
import type { RowStore } from '../../rows/row-store.js';
import { rowWriter } from '../../rows/row-write.js';
import { checkpointWrites } from './checkpoint-writes.js';
import { expectsNoRepeats, planRound, runsToLookUp, type Batch, type CheckpointOf, type Round } from './round.js';

/** Where a round reads from: the stored generation of a projection, or a draft on top of it. */
export interface RowSource {
  /** True while streams that begin in a batch have been turning out to be new. Each round updates it. */
  meetsNoRepeats: boolean;
  readRows(ids: readonly string[]): Promise<Map<string, RowDocument>>;
  readCheckpoints(streams: readonly string[]): Promise<Map<string, CheckpointDocument>>;
}

/** A round, with the documents that it starts from. */
export interface ReadRound {
  readonly round: Round;
  readonly rows: ReadonlyMap<string, RowDocument>;
  /** Empty unless the projection gathers streams. With one stream a row, the row's version is the checkpoint. */
  readonly checkpoints: ReadonlyMap<string, CheckpointDocument>;
}

export interface RoundWrites {
  readonly rows: readonly GuardedWrite<RowDocument>[];
  readonly checkpoints: readonly GuardedWrite<CheckpointDocument>[];
}

/**
 * Reads all that a batch's next round needs: its checkpoints, any events that are missing, and the rows that they
 * touch.
 */
export async function readRound(
  { projection, replay }: { readonly projection: Projection; readonly replay: Replay },
  source: RowSource,
  batch: Batch,
): Promise<ReadRound> {
  const keys = runsToLookUp(batch, source.meetsNoRepeats).map(({ stream }) => checkpointKeyOf(projection, stream));

  async function planFrom(versions: ReadonlyMap<string, { readonly version: number }>): Promise<Round> {
    const checkpointOf: CheckpointOf = ({ stream }) => versions.get(checkpointKeyOf(projection, stream))?.version ?? 0;
    source.meetsNoRepeats = expectsNoRepeats(batch, checkpointOf, source.meetsNoRepeats);
    return planRound(projection, batch, checkpointOf, await nextEvents(replay, batch.pending, checkpointOf));
  }

  if (!projection.gathers) {
    const rows = await source.readRows(keys);
    return { round: await planFrom(rows), rows, checkpoints: new Map() };
  }
  const checkpoints = await source.readCheckpoints(keys);
  const round = await planFrom(checkpoints);
  return { round, rows: await source.readRows([...new Set(round.steps.flatMap((step) => step.keys))]), checkpoints };
}

/** The writes that store what a round has folded, each guarded by the document that it read. */
export function writesOf(store: RowStore, read: ReadRound, folded: ReadonlyMap<string, FoldedRow>): RoundWrites {
  const write = rowWriter(store);
  return {
    rows: [...folded].map(([key, row]) => write(key, read.rows.get(key), row)),
    checkpoints: store.model.gathers ? checkpointWrites(read.round.steps, read.checkpoints) : [],
  };
}
