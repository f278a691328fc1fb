import type { KeyedFields } from './keyed-fields.js';
import { sortKey, type KeyKind } from './sort-key.js';
import type { RowData, RowDocument } from './documents.js';

/** The kind is part of the name, so a row can hold a field's old and new key while one replaces the other. */
export function keyName(field: string, kind: KeyKind): string {
  return `${kind}:${field}`;
}

/** Returns a function that computes a row's `order` (its sort keys), or undefined if no field needs a key. */
export function keyMaker(...keyed: (KeyedFields | undefined)[]): ((data: RowData) => RowData) | undefined {
  const kinds = keyed.flatMap((fields) => Object.entries(fields ?? {}));
  const keys = [...new Map(kinds.map(([field, kind]) => [keyName(field, kind), { field, kind }]))];
  if (keys.length === 0) return undefined;
  return (data) => {
    const order: RowData = {};
    for (const [name, { field, kind }] of keys) order[name] = sortKey(kind, data[field] ?? null);
    return order;
  };
}

/** Whether a stored row has all of these keys. It may have others, from before its lists' keys changed. */
export function hasKeys({ order }: Pick<RowDocument, 'order'>, keys: RowData): boolean {
  // Compared as JSON, since rows of format 1 can hold NaN and dates.
  return Object.entries(keys).every(([name, key]) => JSON.stringify(order?.[name]) === JSON.stringify(key));
}
