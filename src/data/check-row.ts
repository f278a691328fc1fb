// The global `Buffer` is a getter, which shows in a profile of the walks below.
import { Buffer } from 'node:buffer';
import { describe, isContainer, oddityOf, under, type Container, type Found } from './plain-json.js';

/** Far below MongoDB's 16 MB, so that a row and the change event that carries it always fit. */
export const MAX_ROW_BYTES = 4 * 1024 * 1024;
const MAX_DEPTH = 50;
const BYTES_PER_VALUE = 16;
const MOST_BYTES_PER_CHARACTER = 3;

/** About how many bytes a row takes in MongoDB. */
export function sizeOfRow(data: unknown): number {
  if (typeof data === 'string') return BYTES_PER_VALUE + Buffer.byteLength(data);
  if (Array.isArray(data)) return data.reduce<number>((sum, item) => sum + sizeOfRow(item), BYTES_PER_VALUE);
  let size = BYTES_PER_VALUE;
  if (isContainer(data)) for (const key in data) size += Buffer.byteLength(key) + sizeOfRow(data[key]);
  return size;
}

class Unfit extends Error implements Found {
  readonly path: PropertyKey[] = [];

  constructor(readonly what: string) {
    super(what);
  }
}

/**
 * Copies a row into what MongoDB would give back for it: a tree in which no object appears twice, and which shares none
 * with anything else. It throws, naming the field, for a row that would not come back unchanged.
 */
export class RowCopier {
  /** `bytes` is an upper bound on the row's size, which is measured exactly only once the bound passes the limit. */
  constructor(public bytes = 0) {}

  row(data: unknown): unknown {
    let copy: unknown;
    try {
      copy = this.value(data, 0);
    } catch (error) {
      if (!(error instanceof Unfit)) throw error;
      throw new Error(`Expected the row to be plain JSON; it holds ${describe(error)}.`, { cause: error });
    }
    if (this.bytes > MAX_ROW_BYTES) this.bytes = sizeOfRow(copy);
    if (this.bytes <= MAX_ROW_BYTES) return copy;
    throw new Error(
      `The row has about ${this.bytes} bytes, and the limit is ${MAX_ROW_BYTES}. Make what grows a list of rows.`,
    );
  }

  protected value(value: unknown, depth: number): unknown {
    const oddity = oddityOf(value);
    if (oddity) throw new Unfit(oddity);
    this.bytes += BYTES_PER_VALUE + (typeof value === 'string' ? value.length * MOST_BYTES_PER_CHARACTER : 0);
    if (!isContainer(value)) return value;
    if (depth > MAX_DEPTH) throw new Error(`The row is nested more than ${MAX_DEPTH} levels deep.`);
    return Array.isArray(value) ? this.items(value, depth + 1) : this.fields(value, depth + 1);
  }

  private items(array: readonly unknown[], depth: number): unknown[] {
    // Spreading is the fastest way to copy, but would fill in all the holes before an index such as a timestamp.
    const items = array.length * BYTES_PER_VALUE > MAX_ROW_BYTES ? [] : [...array];
    let index = 0;
    try {
      for (; index < array.length; index++) {
        const item = this.value(array[index], depth);
        if (item !== items[index]) items[index] = item;
      }
      return items;
    } catch (error) {
      throw error instanceof Unfit ? under(index, error) : error;
    }
  }

  private fields(object: Container, depth: number): Container {
    const fields = { ...object };
    for (const key in fields) {
      const field = fields[key];
      try {
        if (field === undefined) delete fields[key];
        else {
          this.key(fields, key);
          const copy = this.value(field, depth);
          if (copy !== field) fields[key] = copy;
        }
      } catch (error) {
        throw error instanceof Unfit ? under(key, error) : error;
      }
    }
    return fields;
  }

  protected key(object: Container, key: string): string {
    // MongoDB's driver refuses these keys, or reads such an object back as something else.
    const isReference = (key === '$ref' || key === '$id') && object.$ref !== undefined && object.$id !== undefined;
    if (isReference || key === '_bsontype' || key.includes('\0')) {
      throw new Error(`A row cannot have the key ${JSON.stringify(isReference ? '$ref' : key)}.`);
    }
    const oddity = oddityOf(key);
    if (oddity) throw new Unfit(`a key with ${oddity}`);
    this.bytes += key.length * MOST_BYTES_PER_CHARACTER;
    return key;
  }
}

/** Throws for a row that could not be stored and read back as it is. */
export function checkRow(data: unknown): void {
  new RowCopier().row(data);
}
