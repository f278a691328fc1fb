import { streamName } from '../model/names.js';
import type { Projection } from '../model/projection.js';
import type { AnyReadModel } from '../model/read-model.js';
import type { ConsistencyToken } from '../consistency/consistency-token.js';
import { isTopic } from '../model/topic.js';
import { Wakeup } from '../concurrency/wakeup.js';
import { checkpointKeyOf } from '../rows/documents.js';
import { channels } from '../rows/watchers.js';
import type { LiveRows } from './live-rows.js';

const PROGRESS_POLL_MS = 250;

/**
 * A projection of logs stores the version of every stream that it has folded. One of topics or tables may never hear of
 * a write, as when a processor filters its records out, so there the projection's progress has to vouch for it.
 */
function storesEveryVersion(model: AnyReadModel): boolean {
  return (model as Partial<Projection>).sources?.some(isTopic) === false;
}

/**
 * Waits until the projection has applied the consistency token's write, and returns false if `deadline` (by
 * `performance.now()`) comes first. The feed wakes the wait when the stream's checkpoint or row changes.
 */
export async function waitForToken(
  rows: LiveRows,
  model: AnyReadModel,
  token: ConsistencyToken,
  deadline: number,
): Promise<boolean> {
  const key = checkpointKeyOf(model, streamName(token.aggregate, token.streamId));
  const wakeup = new Wakeup();
  const covers = storesEveryVersion(model) ? undefined : rows.waits.coverOf(token);
  let [version, mustRead] = [0, true];
  const channel = model.gathers ? channels.checkpoint(key) : channels.row(key);
  const stop = rows.feed.watchers.watch<{ version: number }>(model, channel, (document) => {
    if (document) version = document.version;
    else mustRead = true;
    wakeup.wake();
  });
  try {
    for (;;) {
      const live = await rows.open(model);
      // A restore reuses version numbers, so those of another epoch say nothing about this write.
      const comparable = live.store.generation.epoch === token.epoch;
      if (comparable && (version >= token.version || covers?.(rows.feed.board.view.progress(live.store.name))))
        return true;
      if (mustRead) {
        mustRead = false;
        const found = await live.loadVersions([key]);
        version = Math.max(version, found.get(key)?.version ?? 0);
        continue;
      }
      if (performance.now() >= deadline || token.epoch < live.store.generation.epoch) return false;
      await wakeup.sleep(Math.min(deadline - performance.now(), PROGRESS_POLL_MS));
    }
  } finally {
    stop();
  }
}
