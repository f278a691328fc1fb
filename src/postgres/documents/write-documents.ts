import { checkRow } from '../../data/check-row.js';
import { differences } from '../../data/differences.js';
import { messageOf } from '../../errors.js';
import type { Target } from '../../projector/builder.js';
import { rowWriter } from '../../rows/row-write.js';
import { assembler, documentId } from './assemble.js';
import type { NodeStore } from './node-store.js';
import type { Place } from './table-projection.js';

/** Bounds the memory that a batch takes, however many documents it touches. */
const ROOTS_AT_ONCE = 1000;

export interface DocumentWriter {
  readonly root: Place;
  readonly nodes: NodeStore;
  readonly target: Target;
  readonly signal: AbortSignal;
}

/**
 * Returns false if another writer was first. Documents are read before their nodes, so the guard keeps a document from
 * being overwritten with older nodes.
 */
async function writeOnce(
  { root, nodes, target, signal }: DocumentWriter,
  roots: readonly (readonly [string, number])[],
  unfit: Map<string, string>,
): Promise<boolean> {
  const stored = await target.store.readRows(roots.map(([node]) => documentId(node)));
  const trees = await nodes.readTrees(roots.map(([node]) => node));
  const known = new Set(trees.map(({ _id }) => _id));
  const assemble = assembler(root, trees);
  const write = rowWriter(target.store);
  const writes = roots.flatMap(([node, changes]) => {
    const id = documentId(node);
    const [before, data] = [stored.get(id), assemble(node)];
    // Another writer may be about to store a state that has since been undone. So after a change even an equal document
    // is written, which makes that writer's guarded write fail.
    if ((changes === 0 || !known.has(node)) && differences(data, before ? before.data : null).length === 0) return [];
    try {
      checkRow(data);
    } catch (error) {
      unfit.set(node, messageOf(error));
      return [];
    }
    const version = Number.isSafeInteger(before?.version) ? before!.version : 0;
    return write(id, before, { version: version + Math.max(changes, 1), data });
  });
  if (writes.length === 0) return true;
  await target.writable(signal);
  return target.store.write(writes);
}

/**
 * Makes these roots' documents anew from their nodes. `roots` counts the changes below each. Returns the roots whose
 * documents cannot be stored, with the causes.
 */
export async function writeDocuments(
  writer: DocumentWriter,
  roots: ReadonlyMap<string, number>,
): Promise<Map<string, string>> {
  const unfit = new Map<string, string>();
  for (const pending = [...roots]; pending.length > 0;) {
    const some = pending.splice(0, ROOTS_AT_ONCE);
    while (!(await writeOnce(writer, some, unfit))) for (const [node] of some) unfit.delete(node);
  }
  return unfit;
}
