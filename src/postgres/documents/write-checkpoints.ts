import { streamName } from '../../model/names.js';
import { unlessOvertaken, writeGuarded } from '../../rows/guarded-write.js';
import type { RowStore } from '../../rows/row-store.js';
import type { Change } from '../capture/change.js';
import { aggregateOf } from '../tables/source.js';

/**
 * Raises the checkpoints of these commands' streams, which releases the reads that wait for their consistency tokens.
 */
export async function writeCheckpoints(
  store: RowStore,
  checkpoints: readonly Extract<Change, { kind: 'checkpoint' }>[],
): Promise<void> {
  const versions = new Map<string, number>();
  for (const { source, streamId, version } of checkpoints) {
    const stream = streamName(aggregateOf(source), streamId);
    versions.set(stream, Math.max(version, versions.get(stream) ?? 0));
  }
  for (;;) {
    const stored = await store.readCheckpoints([...versions.keys()]);
    const writes = [...versions]
      .filter(([stream, version]) => version > (stored.get(stream)?.version ?? 0))
      .map(([stream, version]) => ({
        before: stored.get(stream),
        after: { _id: stream, stream, version, keys: [] },
      }));
    if (await unlessOvertaken(writeGuarded(await store.checkpoints(), 'version', writes))) return;
  }
}
