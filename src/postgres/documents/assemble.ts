import type { RowData } from '../../rows/documents.js';
import type { Field } from '../tables/table.js';
import { nodeId, splitNodeId, type Node } from './node.js';
import type { Place } from './table-projection.js';

/** The id of the document whose root is this node. */
export function documentId(rootNode: string): string {
  return String((JSON.parse(splitNodeId(rootNode).key) as unknown[])[0]);
}

/** Undefined for an id that no key of the root table can have. */
export function rootNodeId(root: Place, id: string): string | undefined {
  try {
    const node = nodeId(root, JSON.stringify([root.table.key[0]!.type.codec.fromText(id)]));
    return documentId(node) === id ? node : undefined;
  } catch {
    return undefined;
  }
}

function compareBy(key: readonly Field[], a: RowData, b: RowData): number {
  for (const { name, type } of key) {
    if (a[name] === b[name]) continue;
    const [x, y] = [a[name] as string, b[name] as string];
    return (type.codec.declared === 'bigint' ? BigInt(x) < BigInt(y) : x < y) ? -1 : 1;
  }
  return 0;
}

/** A value that does not fit reads as null where null is allowed. Elsewhere its row is left out. */
function isShown({ table }: Place, { json, faults }: Node): boolean {
  return json !== undefined && (!faults || table.fields.every(({ name, type }) => type.isNullable || !faults[name]));
}

/** Gives the document of each root among the nodes, or null. The projector and reconciliation both use it. */
export function assembler(root: Place, nodes: readonly Node[]): (rootNode: string) => RowData | null {
  // A root is filed under its own id.
  const filed = Map.groupBy(nodes, ({ _id, parent }) => `${splitNodeId(_id).path} ${parent ?? _id}`);

  function rowsAt(place: Place, parent: string): RowData[] {
    const shown = (filed.get(`${place.path} ${parent}`) ?? []).filter((node) => isShown(place, node));
    const rows = shown.map(({ _id, json }) => {
      const row = JSON.parse(json!) as RowData;
      for (const child of place.children) {
        const below = rowsAt(child, _id);
        row[child.field] = child.many ? below : (below[0] ?? null);
      }
      return row;
    });
    return rows.sort((a, b) => compareBy(place.table.key, a, b));
  }

  return (rootNode) => rowsAt(root, rootNode)[0] ?? null;
}
