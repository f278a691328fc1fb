import { randomUUID } from 'node:crypto';
import type { CheckpointDocument } from '../../rows/documents.js';
import type { GuardedWrite } from '../../rows/guarded-write.js';
import type { Step } from './fold-batch.js';

/**
 * A checkpoint lists the rows that its stream has touched. To bound its size, each full page of this many keys moves to
 * a document of its own.
 */
const KEYS_PER_CHECKPOINT = 200;

export function checkpointWrites(
  steps: readonly Step[],
  checkpoints: ReadonlyMap<string, CheckpointDocument>,
): GuardedWrite<CheckpointDocument>[] {
  return [...Map.groupBy(steps, ({ stream }) => stream)].flatMap(([stream, own]) => {
    const before = checkpoints.get(stream);
    const keys = [...new Set([...(before?.keys ?? []), ...own.flatMap((step) => step.keys)])];
    const checkpoint = { _id: stream, stream, version: own.at(-1)!.event.version, keys };
    const pages: GuardedWrite<CheckpointDocument>[] = [];
    while (keys.length > KEYS_PER_CHECKPOINT) {
      const page = {
        ...checkpoint,
        _id: `${randomUUID()}#${stream}`,
        keys: keys.splice(0, KEYS_PER_CHECKPOINT),
      };
      pages.push({ before: undefined, after: page });
    }
    return [{ before, after: checkpoint }, ...pages];
  });
}
