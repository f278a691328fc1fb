import { keyFrom, type Cells, type RowChange } from '../capture/change.js';
import { advance, newestLsn, type Position } from '../capture/position.js';
import type { Place } from './table-projection.js';

/** One table row at one place in a document. Debezium's delete carries only the key, so the parent is stored here. */
export interface Node {
  /** `<place's path>/<key>`. */
  readonly _id: string;
  readonly parent?: string;
  /** The row's values as JSON. A deleted row has none, and leaves its position behind. */
  readonly json?: string;
  readonly faults?: Record<string, string>;
}

export interface StoredNode extends Node {
  /** Counts the writes, and guards the next. */
  readonly writes: number;
  readonly position: Position;
  /** Earlier parents, whose documents may still show the row. */
  readonly left?: readonly string[];
}

export function nodeId({ path }: Place, key: string): string {
  return `${path}/${key}`;
}

export function splitNodeId(id: string): { path: string; key: string } {
  const slash = id.indexOf('/');
  return { path: id.slice(0, slash), key: id.slice(slash + 1) };
}

export function nodeOf(place: Place, key: string, cells: Cells | null): Node {
  const _id = nodeId(place, key);
  if (!cells) return { _id };
  const { values, faults } = cells;
  const linked = place.parent && place.by.every(({ name }) => values[name] !== null);
  const parent = linked ? nodeId(place.parent, keyFrom(place.by, values)) : undefined;
  return { _id, parent, json: JSON.stringify(values), faults };
}

/**
 * Fills in the fields that a record left out as unchanged, from the stored node. Undefined if the node has no values.
 */
function completed(place: Place, cells: Cells, node: Node): Cells | undefined {
  if (!cells.unchanged) return cells;
  if (node.json === undefined) return undefined;
  const earlier = JSON.parse(node.json) as Cells['values'];
  const whole: Cells = { values: {} };
  for (const { name } of place.table.fields) {
    const from = cells.unchanged.includes(name) ? { values: earlier, faults: node.faults } : cells;
    whole.values[name] = from.values[name];
    if (from.faults?.[name]) (whole.faults ??= {})[name] = from.faults[name];
  }
  return whole;
}

export interface Folded {
  /** The very same object if there is nothing to write. */
  readonly node: StoredNode;
  /** How many of the changes made a difference to the row. */
  readonly changes: number;
  /** Set if the changes do not determine the row, which must then be read from PostgreSQL. */
  readonly unknown: RowChange | undefined;
}

/** Folds a row's changes into its node. Whatever is repeated or out of date among them is dropped. */
export function foldNode(place: Place, before: StoredNode, changes: readonly RowChange[], truncatedAt = 0): Folded {
  let [node, count] = [before, 0];
  let unknown: RowChange | undefined;

  function become(cells: Cells | null, position: Position): void {
    const next = nodeOf(place, splitNodeId(node._id).key, cells);
    if (next.json !== node.json) count++;
    const left = node.parent && node.parent !== next.parent ? [...new Set(node.left).add(node.parent)] : node.left;
    node = { writes: before.writes + 1, position, left, ...next };
  }

  for (const change of changes) {
    const position = change.stamp && advance(node.position, change.stamp);
    if (change.stamp && !position) continue;
    const cells = change.cells && completed(place, change.cells, node);
    if (position && cells !== undefined) become(cells, position);
    unknown = position && cells !== undefined ? undefined : change;
  }
  if (node.json !== undefined && newestLsn(node.position) < truncatedAt) become(null, { lsn: truncatedAt });
  return { node, changes: count, unknown };
}
