import { deepCopy } from './deep-copy.js';
import { fieldPath } from '../errors.js';

/** An object or an array. */
export type Container = Record<PropertyKey, unknown>;

export function isContainer(value: unknown): value is Container {
  return typeof value === 'object' && value !== null;
}

/** Judged by the length of the prototype chain, since a test runner's sandbox has an `Object` of its own. */
function isPlainObject(value: object): boolean {
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** What is left of an emoji when text is cut in the middle of it. UTF-8 cannot hold it. */
export const HALF_A_CHARACTER = 'half of a surrogate pair';

/**
 * Describes a value that is not plain JSON in UTF-8, or gives undefined. It does not look inside an object or an array.
 */
export function oddityOf(value: unknown): string | undefined {
  switch (typeof value) {
    case 'string':
      return value.isWellFormed() ? undefined : HALF_A_CHARACTER;
    case 'number':
      return Number.isFinite(value) ? undefined : String(value);
    case 'boolean':
      return undefined;
    case 'object':
      if (value === null || Array.isArray(value) || isPlainObject(value)) return undefined;
      return `an instance of ${value.constructor?.name || 'a class'}`;
    case 'undefined':
      return 'undefined';
    default:
      return `a ${typeof value}`;
  }
}

/** A part of a value, and what was found there. */
export interface Found {
  readonly path: PropertyKey[];
  readonly what: string;
}

/** Finds the first nested value or key for which `judge` returns a description. An undefined field counts as absent. */
export function findIn(value: unknown, judge: (part: unknown) => string | undefined): Found | undefined {
  const what = judge(value);
  if (what !== undefined) return { path: [], what };
  if (!isContainer(value)) return undefined;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const found = findIn(value[index], judge);
      if (found) return under(index, found);
    }
    return undefined;
  }
  for (const key in value) {
    const found = value[key] === undefined ? undefined : (findIn(key, judge) ?? findIn(value[key], judge));
    if (found) return under(key, found);
  }
  return undefined;
}

/** Puts a key before the path. It goes into messages, which are stored as UTF-8. */
export function under<Finding extends Found>(key: string | number, found: Finding): Finding {
  found.path.unshift(typeof key === 'string' ? key.toWellFormed() : key);
  return found;
}

/** Such as `NaN at lines[0].price`. */
export function describe({ path, what }: Found): string {
  return path.length > 0 ? `${what} at ${fieldPath(path)}` : what;
}

/**
 * A deep copy. This runs several times for each event that is folded, so plain JSON takes a fast path. Anything else,
 * which only a topic's schema can make, goes to `deepCopy`.
 */
export function copyOf<Value>(value: Value): Value {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  if (!isPlainObject(value)) return deepCopy(value);
  const copy: Container = { ...value };
  for (const key in value) {
    const field = value[key];
    if (typeof field === 'object') copy[key] = copyOf(field);
  }
  return copy as Value;
}
