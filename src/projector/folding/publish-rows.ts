import { LRUCache } from '../../data/lru-cache.js';
import { isSameGeneration } from '../../rows/generation.js';
import type { Publisher } from '../../kafka/publisher.js';
import { differences } from '../../data/differences.js';
import type { BoardStore } from '../../rows/board-store.js';
import { boardIds } from '../../rows/board.js';
import type { RowDocument } from '../../rows/documents.js';
import { RowStore } from '../../rows/row-store.js';
import type { Target } from '../builder.js';

const REVISION_HEADER = 'tidemark-revision';
const MAX_REMEMBERED_KEYS = 50_000;

/**
 * Returns a function that publishes the current state of rows to a topic. It is also called for a repeated batch, since
 * the earlier attempt may have died before publishing.
 *
 * A generation that is being rebuilt publishes nothing, but remembers the rows that it changed last. When it goes live,
 * it publishes those that differ from the old generation's, which was frozen for the switch and so missed some changes.
 */
export function rowPublisher(
  publisher: Publisher,
  topic: string,
  board: BoardStore,
  { store, logger }: Target,
): (keys: readonly string[]) => Promise<void> {
  const { model, generation } = store;
  const unpublished = new LRUCache<string, true>({ max: MAX_REMEMBERED_KEYS });
  const live = (): typeof generation | undefined => board.view.control(model.name)?.live;
  const replaced = isSameGeneration(live(), generation) ? undefined : live();

  async function send(rows: readonly RowDocument[]): Promise<void> {
    await publisher.send(
      topic,
      rows.map(({ _id, data, revision }) => ({
        key: _id,
        value: data && JSON.stringify(data),
        headers: { [REVISION_HEADER]: revision },
      })),
    );
  }

  async function sendMissed(): Promise<void> {
    const keys = [...unpublished.keys()];
    unpublished.clear();
    const before = await new RowStore(store.database, model, replaced!).readRows(keys);
    const rows = [...(await store.readRows(keys)).values()];
    await send(rows.filter(({ _id, data }) => differences(before.get(_id)?.data ?? null, data).length > 0));
  }

  // Later sends wait for this one, so that an older state of a row is never published after a newer one.
  let switched = Promise.resolve();
  if (replaced) {
    const stop = board.view.listen(boardIds.control(model.name), () => {
      if (isSameGeneration(board.view.control(model.name)?.next, generation)) return;
      stop();
      if (!isSameGeneration(live(), generation)) return;
      switched = sendMissed().catch((error: unknown) =>
        logger.error({ err: error }, 'Could not publish the rows that changed during the switch'),
      );
    });
  }

  return async (keys) => {
    if (!isSameGeneration(live(), generation)) return keys.forEach((key) => unpublished.set(key, true));
    await switched;
    await send([...(await store.readRows(keys)).values()]);
  };
}
