import { digest, type CommandRequest } from './request.js';

function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}

/** JSON that equal values share, also those of custom scalars. `leaf` may replace each value that has no parts. */
function canonical(value: unknown, leaf: (value: unknown) => unknown): string {
  return JSON.stringify([value], (_, part: unknown) => {
    if (typeof part !== 'object' || part === null) return leaf(typeof part === 'bigint' ? String(part) : part);
    if (Array.isArray(part)) return part as unknown[];
    if (part instanceof Map || part instanceof Set) return [...(part as Iterable<unknown>)];
    return Object.fromEntries(Object.entries(part).sort(byKey));
  });
}

/** What a resolver or a handler was given, which unlike what it fetches or makes up is the same on every run. */
export class Given {
  readonly text: string;
  private readonly values = new Set<unknown>();

  constructor(given: unknown) {
    this.text = canonical(given, (value) => (this.values.add(value), value));
  }

  has(value: unknown): boolean {
    return this.values.has(value);
  }

  /** A hash of a command without the values that were not given. With none of those, it is the fingerprint. */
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
