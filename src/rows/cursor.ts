import { badInput } from '../errors.js';
import { keyKindIn, type KeyedFields } from './keyed-fields.js';
import type { ListDefinition, Scalar } from '../model/read-model.js';
import { keepsItsPlace, sortKey, type KeyKind } from './sort-key.js';
import type { RowDocument } from './documents.js';
import { keyName } from './row-keys.js';

/** A row as a page gives it. */
export interface ListedRow extends RowDocument {
  /** The sort keys that the page was read with. Its cursors must use the same ones. */
  keyed?: KeyedFields;
}

/** Where a row stands in a list: its key or value for each sort field, and then its id. */
export type Position = readonly unknown[];

/** JSON would write these as null, and the cursor would then point among the nulls. Rows of format 1 can hold them. */
const NOT_FINITE = ['NaN', 'Infinity', '-Infinity'];

export function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

function kindsOf({ sort = {} }: ListDefinition, keyed: KeyedFields): (KeyKind | undefined)[] {
  return Object.keys(sort).map((field) => keyKindIn(keyed, field));
}

export function positionOf({ sort = {} }: ListDefinition, { _id, data, order, keyed = {} }: ListedRow): Position {
  const values = Object.keys(sort).map((field) => {
    const kind = keyKindIn(keyed, field);
    return (kind ? order?.[keyName(field, kind)] : data?.[field]) ?? null;
  });
  return [...values, _id];
}

/**
 * Encodes the row's position. If that includes sort keys, their kinds come first, so that the cursor is refused once
 * the list is sorted another way.
 */
export function cursorOf(list: ListDefinition, row: ListedRow): string {
  const kinds = kindsOf(list, row.keyed ?? {});
  const values = positionOf(list, row).map((value) =>
    typeof value === 'number' && !Number.isFinite(value) ? { number: String(value) } : value,
  );
  return Buffer.from(JSON.stringify(kinds.some(Boolean) ? [kinds.join(), ...values] : values)).toString('base64url');
}

function valuesIn(cursor: string): Scalar[] {
  try {
    const values = (JSON.parse(Buffer.from(cursor, 'base64url').toString()) as ({ number: string } | null)[]).map(
      (value): unknown => (value && NOT_FINITE.includes(value.number) ? Number(value.number) : value),
    );
    return values.every(isScalar) ? values : [];
  } catch {
    return [];
  }
}

/**
 * A cursor issued before the list had sort keys holds plain values. It is accepted only if those sort the same way with
 * and without keys.
 */
export function parseCursor(list: ListDefinition, keyed: KeyedFields, cursor: string): Position {
  const kinds = kindsOf(list, keyed);
  const values = valuesIn(cursor);
  if (values.length === kinds.length + 2 && kinds.some(Boolean) && values[0] === kinds.join()) return values.slice(1);
  if (values.length === kinds.length + 1 && kinds.every((kind, at) => !kind || keepsItsPlace(kind, values[at]))) {
    return values.map((value, at) => (kinds[at] ? sortKey(kinds[at], value) : value));
  }
  throw badInput('after', 'expected a cursor that this list gave, in the order that it now has');
}
