import type { mongo } from 'mongoose';
import type { Builder, Target } from '../builder.js';
import { findingsIn, type Drift, type Finding, type Slice, type StoredFinding } from './findings.js';
import { strayRows } from './stray-rows.js';

export interface Outcome extends Finding {
  readonly repaired: boolean;
}

export interface PassOptions {
  readonly startedAt: Date;
  readonly cursor: unknown;
  readonly repair: boolean;
}

/**
 * One reconciliation pass over a generation. It stores findings as it goes, and at the end deletes those that it did
 * not find again. The caller sets the pace, and pauses for a slice's `waitMs`.
 */
export async function* reconcilePass(
  builder: Builder,
  target: Target,
  { startedAt, cursor, repair }: PassOptions,
  signal: AbortSignal,
): AsyncGenerator<Omit<Slice, 'drifts'> & { outcomes: Outcome[] }> {
  const generation = target.store.name;
  const { clock } = target.store.database.cluster;
  const findings = await findingsIn(target.store.database)();

  async function settle({ key, kind, fields, repair: mend }: Drift): Promise<Outcome> {
    return { key, kind, fields, repaired: repair && mend !== undefined && (await mend()) };
  }

  function writeFor({ repaired, ...finding }: Outcome): mongo.AnyBulkWriteOperation<StoredFinding> {
    const filter = { _id: `${generation}/${finding.key}` };
    const update = {
      $set: { ...finding, copy: generation, seenAt: clock.now() },
      $setOnInsert: { since: clock.now() },
    };
    return repaired ? { deleteOne: { filter } } : { updateOne: { filter, update, upsert: true } };
  }

  async function* slices(): AsyncGenerator<Slice> {
    const strays = await strayRows(target.store);
    if (strays.length > 0) yield { cursor, rows: strays.length, drifts: strays };
    yield* builder.reconcile(target, cursor, signal);
  }

  for await (const { drifts, ...slice } of slices()) {
    signal.throwIfAborted();
    const outcomes: Outcome[] = [];
    for (const drift of drifts) outcomes.push(await settle(drift));
    if (outcomes.length > 0) {
      const { upsertedIds } = await findings.bulkWrite(outcomes.map(writeFor));
      for (const index of Object.keys(upsertedIds)) {
        const { key, kind, fields } = outcomes[Number(index)]!;
        target.logger.error({ row: key, kind, fields }, 'A row has drifted');
      }
    }
    if (slice.undecided?.length) {
      const ids = slice.undecided.map((key) => `${generation}/${key}`);
      await findings.updateMany({ _id: { $in: ids } }, { $set: { seenAt: clock.now() } });
    }
    yield { ...slice, outcomes };
  }
  await findings.deleteMany({ copy: generation, seenAt: { $lt: startedAt } });
}
