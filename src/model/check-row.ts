// The global `Buffer` is a getter, which shows in a profile of the walk below.
import { Buffer } from 'node:buffer';

/** Far below MongoDB's 16 MB, so that a row and the change event that carries it always fit. */
export const MAX_ROW_BYTES = 4 * 1024 * 1024;
const MAX_DEPTH = 50;
const BYTES_PER_VALUE = 16;

function sizeOf(value: unknown, depth: number): number {
  if (typeof value === 'string') return BYTES_PER_VALUE + Buffer.byteLength(value);
  if (value == null || typeof value === 'number' || typeof value === 'boolean') return BYTES_PER_VALUE;
  if (depth > MAX_DEPTH) throw new Error(`The row is nested more than ${MAX_DEPTH} levels deep.`);
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + sizeOf(item, depth + 1), BYTES_PER_VALUE);

  const kind = Object.prototype.toString.call(value);
  if (kind !== '[object Object]') throw new Error(`Expected the row to be plain JSON; it holds ${kind}.`);
  let size = BYTES_PER_VALUE;
  for (const key in value) {
    // MongoDB's driver refuses these keys, or reads such an object back as something else.
    if (key.includes('\0') || key === '_bsontype' || (key === '$ref' && Object.hasOwn(value, '$id'))) {
      throw new Error(`A row cannot have the key ${JSON.stringify(key)}.`);
    }
    size += Buffer.byteLength(key) + sizeOf((value as Record<string, unknown>)[key], depth + 1);
  }
  return size;
}

/** About how many bytes a row takes in MongoDB. It throws for one that is not plain JSON. */
export function sizeOfRow(data: unknown): number {
  return sizeOf(data, 0);
}

/** Throws for a row that could not be stored and read back as it is. */
export function checkRow(data: unknown): void {
  const size = sizeOfRow(data);
  if (size > MAX_ROW_BYTES) {
    throw new Error(
      `The row has about ${size} bytes, and the limit is ${MAX_ROW_BYTES}. Make what grows a list of rows.`,
    );
  }
}
