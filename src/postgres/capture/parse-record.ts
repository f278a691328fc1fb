import { STRING_OR_NUMBER } from '../../data/exact-json.js';

export type Struct = Readonly<Record<string, unknown>>;

export function isStruct(value: unknown): value is Struct {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function payloadOf(text: string): Struct | null {
  const parsed: unknown = JSON.parse(text);
  const wrapped = isStruct(parsed) && isStruct(parsed.schema) && 'payload' in parsed;
  const payload = wrapped ? parsed.payload : parsed;
  if (payload !== null && !isStruct(payload)) throw new Error('Expected a Debezium record, which is a JSON object.');
  return payload;
}

function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

/**
 * A key or value from Connect's JSON converter, with or without its schema. If a column of the row that `rowOf` picks
 * is beyond 2^53, the text is parsed again with such integers as strings, since `JSON.parse` rounds them. A tombstone
 * is null, also one that a transform has left with its schema.
 */
export function parseRecord(
  bytes: Buffer | null,
  rowOf: (payload: Struct) => unknown = (payload) => payload,
): Struct | null {
  if (!bytes) return null;
  const text = bytes.toString();
  const payload = payloadOf(text);
  const row = payload && rowOf(payload);
  if (!isStruct(row) || !Object.values(row).some(isRounded)) return payload;
  const quote = (token: string): string => (/^-?\d+$/.test(token) && isRounded(Number(token)) ? `"${token}"` : token);
  return payloadOf(text.replace(STRING_OR_NUMBER, quote));
}
