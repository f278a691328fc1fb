import type { DueWork, PutOff } from '../../consumer/due-work.js';
import type { Target } from '../../projector/builder.js';
import type { Node } from './node.js';

/**
 * A prefix that makes a root's id into the key under which its whole document is parked. No path has this character.
 */
const DOCUMENT = '*';

export function documentKey(root: string): string {
  return DOCUMENT + root;
}

export function parkedNode({ key }: DueWork): string {
  return key.startsWith(DOCUMENT) ? key.slice(DOCUMENT.length) : key;
}

/** Parks the rows that hold a value which does not fit and the documents that are too large, and frees the others. */
export async function parkRows(
  { parking, logger }: Target,
  nodes: readonly Node[],
  roots: readonly string[],
  unfit: ReadonlyMap<string, string>,
): Promise<void> {
  const causes = new Map([...unfit].map(([root, cause]) => [documentKey(root), cause]));
  for (const { _id, faults } of nodes) if (faults) causes.set(_id, Object.values(faults).join('; '));

  const { due } = parking;
  const anyParked = await (await due.all()).findOne({ consumer: due.consumer, kind: 'stream' });
  const keys = [...nodes.map(({ _id }) => _id), ...roots.map(documentKey)];
  const known = anyParked ? await due.find('stream', keys) : new Map<string, DueWork>();

  const parked = [...causes].map(([key, cause]): PutOff => ({ kind: 'stream', key, cause, dueAt: null }));
  const freed = [...known.values()].flatMap(({ _id, key }) => (causes.has(key) ? [] : { _id, reached: 0 }));
  await parking.record(parked, freed);
  const added = parked.filter(({ key }) => !known.has(key));
  if (added[0]) logger.error({ count: added.length, first: added[0].key, cause: added[0].cause }, 'Parked rows');
}
