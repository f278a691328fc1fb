import { auditRow } from '../../domain/audit.js';
import { differences, WHOLE_ROW } from '../../data/differences.js';
import { messageOf } from '../../errors.js';
import type { Projection } from '../../model/projection.js';
import { NewerEventError } from '../../domain/read-event.js';
import type { Replay } from '../../outbox/replay.js';
import { hasKeys, keyMaker } from '../../rows/row-keys.js';
import type { RowStore } from '../../rows/row-store.js';
import { rowWriter } from '../../rows/row-write.js';
import type { Drift, Finding } from './findings.js';
import { refold, type Refolded } from './refold.js';

const REPAIR_ATTEMPTS = 10;

function findingFor(projection: Projection, { key, stored, expected, events, failure }: Refolded): Finding | undefined {
  if (failure) {
    // Newer code has folded this row, and only newer code can check it.
    if (failure.error instanceof NewerEventError) return undefined;
    return { key, kind: 'changed', fields: [`(the fold throws: ${messageOf(failure.error)})`] };
  }
  if (!expected)
    return stored && (stored.data !== null || stored.version !== 0)
      ? { key, kind: 'orphan', fields: [WHOLE_ROW] }
      : undefined;
  if (!stored) return { key, kind: 'missing', fields: [WHOLE_ROW] };

  let fields = differences(expected.data, stored.data);
  if (expected.version !== stored.version) fields.push('lastAppliedVersion');
  if (fields.length > 0) return { key, kind: 'changed', fields };
  fields = auditRow(projection, key, expected.data, events);
  return fields.length > 0 ? { key, kind: 'audit', fields } : undefined;
}

/** A row that lacks its current sort keys appears at the wrong position in lists. */
function misplaced({ generation }: RowStore, { key, stored }: Refolded): Finding | undefined {
  const keys = stored?.data && keyMaker(generation.keyed?.ready)?.(stored.data);
  return keys && !hasKeys(stored, keys) ? { key, kind: 'changed', fields: ['(its sort keys)'] } : undefined;
}

function passesAudit(projection: Projection, { key, expected, events }: Refolded): boolean {
  return !expected || auditRow(projection, key, expected.data, events).length === 0;
}

/** Compares these rows with a new fold of the log, and with the projection's audit. */
export async function compareRows(
  projection: Projection,
  store: RowStore,
  replay: Replay,
  keys: readonly string[],
): Promise<Drift[]> {
  if (keys.length === 0) return [];

  /** The projector may write the row between the fold and the repair, which then starts again. */
  async function repair(first: Refolded): Promise<boolean> {
    for (let attempt = 0, row = first; attempt < REPAIR_ATTEMPTS && !row.failure; attempt++) {
      const write = rowWriter(store)(row.key, row.stored, row.expected ?? { version: 0, data: null });
      if (await store.write([write])) return passesAudit(projection, row);
      row = (await refold(projection, store, replay, [row.key]))[0]!;
    }
    return false;
  }

  return (await refold(projection, store, replay, keys)).flatMap((row) => {
    const finding = findingFor(projection, row) ?? misplaced(store, row);
    if (!finding) return [];
    return { ...finding, repair: finding.kind === 'audit' || row.failure ? undefined : () => repair(row) };
  });
}
