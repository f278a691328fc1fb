import { deepCopy, isClosure, unlocked } from './deep-copy.js';
import { kindOf } from './value-kind.js';

type Collection = Map<unknown, unknown> | Set<unknown>;

/**
 * A view of a value that may be changed freely, while the value stays as it is. A copy would do the same, at a cost
 * that grows with the value. Here each object gets a proxy when it is first reached, and what is written stays with the
 * proxy, so the cost is that of the parts that are used.
 */
export class Draft {
  /** The view of each object that was reached. A view, or an object that the borrower made, is its own. */
  private readonly views = new Map<unknown, unknown>();
  private readonly sources = new Map<unknown, unknown>();

  /** `onOpaque` is called, and throws, at a part whose changes no proxy could hold back. */
  constructor(private readonly onOpaque: () => never) {}

  of<Value>(source: Value): Value {
    if (typeof source === 'function') this.onOpaque();
    if (typeof source !== 'object' || source === null) return source;
    let view = this.views.get(source);
    if (view === undefined) {
      view = this.open(source);
      this.views.set(source, view).set(view, view);
      this.sources.set(view, source);
    }
    return view as Value;
  }

  private open(source: object): unknown {
    switch (kindOf(source)) {
      case 'constant':
        return source;
      case 'opaque':
        return this.onOpaque();
      case 'date':
      case 'bytes':
        return deepCopy(source);
      case 'object':
        return this.fields(source);
      case 'array':
        return this.items(source as unknown[]);
      case 'map':
      case 'set':
        return this.collection(source as Collection);
    }
  }

  private own<Value>(value: Value): Value {
    if (typeof value === 'object' && value !== null && !this.views.has(value)) this.views.set(value, value);
    return value;
  }

  /** The proxy's target holds the fields that were written. */
  private fields(source: object): object {
    const deleted = new Set<PropertyKey>();
    const kept = (key: PropertyKey): PropertyDescriptor | undefined =>
      deleted.has(key) ? undefined : Object.getOwnPropertyDescriptor(source, key);
    const describe = (written: object, key: PropertyKey): PropertyDescriptor | undefined => {
      if (Object.hasOwn(written, key)) return Object.getOwnPropertyDescriptor(written, key);
      const field = kept(key);
      if (field && isClosure(key, field)) this.onOpaque();
      return field && unlocked(field, key === 'constructor' ? field.value : this.of(field.value));
    };
    return new Proxy(Object.create(Object.getPrototypeOf(source) as object | null) as object, {
      getOwnPropertyDescriptor: describe,
      get(written, key, view): unknown {
        const field = Object.hasOwn(written, key) ? undefined : describe(written, key);
        return field ? field.value : Reflect.get(written, key, view);
      },
      has: (written, key) => key in written || kept(key) !== undefined,
      // An object is the way to get the keys in JavaScript's order, with the integers first.
      ownKeys: (written) => {
        const keys = Reflect.ownKeys(source).filter((key) => !deleted.has(key));
        const added = Reflect.ownKeys(written);
        return added.length === 0
          ? keys
          : Reflect.ownKeys(Object.fromEntries([...keys, ...added].map((key) => [key, 0])));
      },
      defineProperty: (written, key, field) =>
        Reflect.defineProperty(written, key, { ...describe(written, key), ...field }),
      deleteProperty: (written, key) => deleted.add(key) && Reflect.deleteProperty(written, key),
      preventExtensions: this.onOpaque,
    });
  }

  /** The first write copies the array, but not its items. */
  private items(source: unknown[]): unknown[] {
    let items = source;
    const writable = (): unknown[] => (items === source ? (items = source.slice()) : items);
    const read = (key: PropertyKey): unknown => {
      const value: unknown = Reflect.get(items, key);
      return Object.hasOwn(items, key) ? this.of(value) : value;
    };
    return new Proxy<unknown[]>([], {
      get: (_, key) => read(key),
      has: (_, key) => key in items,
      ownKeys: () => Reflect.ownKeys(items),
      getOwnPropertyDescriptor(_, key) {
        const field = Object.getOwnPropertyDescriptor(items, key);
        return field && { ...unlocked(field, read(key)), configurable: key !== 'length' };
      },
      set: (_, key, value) => Reflect.set(writable(), key, this.own(value)),
      deleteProperty: (_, key) => Reflect.deleteProperty(writable(), key),
      defineProperty: this.onOpaque,
      preventExtensions: this.onOpaque,
    });
  }

  /** Looking up, adding and replacing need no copy. Any other use fills the proxy's target with views of all entries. */
  private collection(source: Collection): Collection {
    const isMap = 'get' in source;
    const target = isMap ? new Map() : new Set();
    const written = new Map<unknown, unknown>();
    let isFilled = false;
    const keyIn = (key: unknown): unknown => this.sources.get(key) ?? key;
    const put = (key: unknown, value: unknown): unknown => ('get' in target ? target.set(key, value) : target.add(key));
    const fill = (): void => {
      if (isFilled) return;
      for (const [key, value] of source.entries()) put(this.of(key), this.of(value));
      for (const [key, value] of written) put(key, value);
      isFilled = true;
    };
    const write = (key: unknown, value: unknown): unknown => {
      if (isFilled) put(key, value);
      else written.set(key, value);
      return view;
    };
    const has = (key: unknown): boolean => (isFilled ? target.has(key) : written.has(key) || source.has(keyIn(key)));
    const get = (key: unknown): unknown => {
      if (isFilled) return (target as Map<unknown, unknown>).get(key);
      return written.has(key) ? written.get(key) : this.of((source as Map<unknown, unknown>).get(keyIn(key)));
    };
    const size = (): number =>
      isFilled ? target.size : source.size + [...written.keys()].filter((key) => !source.has(keyIn(key))).length;
    const quick: Record<PropertyKey, unknown> = isMap ? { has, get, set: write } : { has, add: write };

    const view: Collection = new Proxy(target, {
      get(_, key): unknown {
        if (key === 'size') return size();
        if (Object.hasOwn(quick, key)) return quick[key];
        const member: unknown = Reflect.get(target, key);
        if (typeof member !== 'function' || key === 'constructor') return member;
        return (...args: unknown[]): unknown => {
          fill();
          return Reflect.apply(member, target, args);
        };
      },
    });
    return view;
  }
}
