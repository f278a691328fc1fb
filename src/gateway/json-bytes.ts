// The global `Buffer` is a getter, and this runs for every value of a response.
import { Buffer } from 'node:buffer';

/** Any character that takes more than one byte in JSON. */
const WIDE = /[^ !#-[\]-~]/;

/** How many bytes a value takes as JSON. It throws for one that JSON cannot hold, such as a BigInt or a cycle. */
export function jsonBytes(value: unknown): number {
  if (typeof value === 'string' && !WIDE.test(value)) return value.length + 2;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value).length;
  return Buffer.byteLength(JSON.stringify(value) ?? 'null');
}
