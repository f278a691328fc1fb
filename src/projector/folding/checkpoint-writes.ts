import { randomUUID } from 'node:crypto';
import { groupBy } from '../../concurrency/group-by.js';
import type { MarkDocument } from '../../rows/documents.js';
import type { GuardedWrite } from '../../rows/guarded-write.js';
import type { Step } from './fold-batch.js';

/** A mark that names more rows than this sets them aside in a page of their own, so that it never keeps growing. */
const KEYS_PER_MARK = 200;

export function markWrites(
  steps: readonly Step[],
  marks: ReadonlyMap<string, MarkDocument>,
): GuardedWrite<MarkDocument>[] {
  return [...groupBy(steps, ({ stream }) => stream)].flatMap(([stream, own]) => {
    const before = marks.get(stream);
    const keys = [...new Set([...(before?.keys ?? []), ...own.flatMap((step) => step.keys)])];
    const mark = { _id: stream, stream, version: own.at(-1)!.event.version, keys };
    const pages: GuardedWrite<MarkDocument>[] = [];
    while (keys.length > KEYS_PER_MARK) {
      const page = {
        ...mark,
        _id: `${randomUUID()}#${stream}`,
        keys: keys.splice(0, KEYS_PER_MARK),
      };
      pages.push({ before: undefined, after: page });
    }
    return [{ before, after: mark }, ...pages];
  });
}
