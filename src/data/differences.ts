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
  const onlyActual = Object.keys(actual).filter((key) => !Object.hasOwn(expected, key));
  for (const key of Object.keys(expected).concat(onlyActual)) {
    path.push(Array.isArray(expected) ? Number(key) : key);
    collect(expected[key], actual[key], path, found);
    path.pop();
  }
}

/** The first few paths at which two JSON values differ, such as `lines[0].currentLimit`. */
export function differences(expected: unknown, actual: unknown): string[] {
  const found: string[] = [];
  collect(expected, actual, [], found);
  return found;
}
