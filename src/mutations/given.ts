import { digest, type CommandRequest } from './request.js';

function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}

/**
 * Canonical JSON: equal values, including those of custom scalars, give the same text. `leaf` may replace each
 * primitive.
 */
function canonical(value: unknown, leaf: (value: unknown) => unknown): string {
  return JSON.stringify([value], (_, part: unknown) => {
    if (typeof part !== 'object' || part === null) return leaf(typeof part === 'bigint' ? String(part) : part);
    if (Array.isArray(part)) return part as unknown[];
    if (part instanceof Map || part instanceof Set) return [...(part as Iterable<unknown>)];
    return Object.fromEntries(Object.entries(part).sort(byKey));
  });
}

/**
 * The values that a resolver or a handler was given. They are the same on every run, unlike those that it fetches or
 * generates (a price, a random id), so they are what identifies a command when the run is repeated.
 */
export class Given {
  readonly text: string;
  private readonly values = new Set<unknown>();

  constructor(given: unknown) {
    this.text = canonical(given, (value) => (this.values.add(value), value));
  }

  has(value: unknown): boolean {
    return this.values.has(value);
  }

  /**
   * A hash of a command that leaves out the input values which were not given. If all were given, it is the
   * fingerprint.
   */
  likenessOf({ command, fingerprint }: CommandRequest): string {
    let isAllGiven = true;
    const text = canonical(command.input, (value) => {
      if (value === undefined || this.has(value)) return value;
      isAllGiven = false;
      return undefined;
    });
    return isAllGiven ? fingerprint : digest(command.name, text);
  }
}
