import { isDeepStrictEqual } from 'node:util';
import { fieldPath } from '../errors.js';
import { isContainer, oddityOf, type Container } from './plain-json.js';

const MAX_DIFFERENCES = 20;

/** Stands for the row as a whole, when it is there on one side only. */
export const WHOLE_ROW = '(row)';

/** A date or a map is compared as a whole, since its contents are not under its keys. */
function isPlain(value: unknown): value is Container {
  return isContainer(value) && oddityOf(value) === undefined;
}

function collect(expected: unknown, actual: unknown, path: PropertyKey[], found: string[]): void {
  if (found.length >= MAX_DIFFERENCES || expected === actual || Object.is(expected, actual)) return;
  if (!isPlain(expected) || !isPlain(actual) || Array.isArray(expected) !== Array.isArray(actual)) {
    if (!isDeepStrictEqual(expected, actual)) found.push(fieldPath(path) || WHOLE_ROW);
    return;
  }
  // This runs for every fold of a projection that has a `row`, so it makes no lists of keys.
  if (Array.isArray(expected)) {
    const length = Math.max(expected.length, actual.length as number);
    for (let index = 0; index < length; index++) collectAt(index, expected[index], actual[index], path, found);
    return;
  }
  for (const key in expected) collectAt(key, expected[key], actual[key], path, found);
  for (const key in actual) if (!Object.hasOwn(expected, key)) collectAt(key, undefined, actual[key], path, found);
}

function collectAt(key: PropertyKey, expected: unknown, actual: unknown, path: PropertyKey[], found: string[]): void {
  if (expected === actual) return;
  path.push(key);
  collect(expected, actual, path, found);
  path.pop();
}

/** The first few paths at which two JSON values differ, such as `lines[0].currentLimit`. */
export function differences(expected: unknown, actual: unknown): string[] {
  const found: string[] = [];
  collect(expected, actual, [], found);
  return found;
}
