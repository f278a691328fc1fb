import { isContainer, type Container } from './plain-json.js';

export interface Lender {
  /** A proxy for a part of the row that lies at this depth. */
  lend(part: Container, depth: number): Container;
  /** Counts steps that a fold takes through proxies, and throws once they are too many. */
  spend(steps: number): void;
}

const INDEX = /^(0|[1-9]\d{0,8})$/;

/**
 * The proxy handler for one object or array of a large row, during a fold. It records each key whose value the fold
 * could have changed or kept a reference to. The values under all other keys are known to be unchanged.
 */
export class Loan implements ProxyHandler<Container> {
  /** What each noted key held when the loan began, or undefined for a new key. */
  readonly before = new Map<string, unknown>();
  /** An array's length when the loan began. */
  readonly length: number | undefined;
  /** An object's deleted keys stay as undefined until the end, so that `undo` keeps the order of its keys. */
  private deleted: Set<string | symbol> | undefined;

  constructor(
    readonly part: Container,
    readonly depth: number,
    private readonly lender: Lender,
  ) {
    this.length = Array.isArray(part) ? part.length : undefined;
  }

  undo(): void {
    for (const [key, value] of this.before) {
      if (value === undefined) delete this.part[key];
      else this.part[key] = value;
    }
    if (this.length !== undefined) this.part.length = this.length;
  }

  get(part: Container, key: string): unknown {
    this.lender.spend(1);
    const value = part[key];
    if (!isContainer(value) || this.before.has(key) || !Object.hasOwn(part, key)) return value;
    this.note(key);
    return (part[key] = this.lender.lend(value, this.depth + 1));
  }

  set(part: Container, key: string | symbol, value: unknown): boolean {
    if (this.length !== undefined && key === 'length') {
      for (let index = Math.max(0, Number(value)); index < this.length; index++) this.note(String(index));
    } else if (this.isOrdinary(key)) this.note(key);
    else return this.giveUp();
    part[key] = value;
    return true;
  }

  deleteProperty(part: Container, key: string | symbol): boolean {
    if (!Object.hasOwn(part, key)) return true;
    this.set(part, key, undefined);
    if (this.length !== undefined) return delete part[key];
    (this.deleted ??= new Set()).add(key);
    return true;
  }

  has(part: Container, key: string | symbol): boolean {
    return key in part && !this.deleted?.has(key);
  }

  ownKeys(part: Container): (string | symbol)[] {
    const keys = Reflect.ownKeys(part).filter((key) => this.has(part, key));
    this.lender.spend(keys.length);
    return keys;
  }

  getOwnPropertyDescriptor(part: Container, key: string): PropertyDescriptor | undefined {
    // A descriptor holds the value, which must therefore be lent first.
    this.get(part, key);
    return this.has(part, key) ? Reflect.getOwnPropertyDescriptor(part, key) : undefined;
  }

  defineProperty(): boolean {
    return this.giveUp();
  }

  preventExtensions(): boolean {
    return this.giveUp();
  }

  setPrototypeOf(): boolean {
    return this.giveUp();
  }

  private isOrdinary(key: string | symbol): key is string {
    if (typeof key !== 'string') return false;
    return this.length === undefined ? key !== '__proto__' && !this.deleted?.has(key) : INDEX.test(key);
  }

  private note(key: string): void {
    this.lender.spend(1);
    if (!this.before.has(key)) this.before.set(key, Object.hasOwn(this.part, key) ? this.part[key] : undefined);
  }

  /** For a change that cannot be noted or undone. */
  private giveUp(): boolean {
    this.lender.spend(Infinity);
    return false;
  }
}
