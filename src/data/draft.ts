import { deepCopy, isClosure, unlocked } from './deep-copy.js';
import { draftCollection, type Collection, type Views } from './draft-collection.js';
import { kindOf } from './value-kind.js';

const MAX_FLAT_FIELDS = 32;
/** Objects with more fields than that. They are remembered, since even counting their fields visits them all. */
const wide = new WeakSet<object>();

/** True for a small plain object with no objects in it, which is cheaper to copy than to give a proxy. */
function isFlat(source: object): boolean {
  if (wide.has(source) || Object.getPrototypeOf(source) !== Object.prototype) return false;
  const keys = Reflect.ownKeys(source);
  if (keys.length > MAX_FLAT_FIELDS) wide.add(source);
  const isSimple = (key: PropertyKey): boolean => {
    const field = Object.getOwnPropertyDescriptor(source, key)!;
    return field.enumerable === true && 'value' in field && Object(field.value) !== field.value;
  };
  return keys.length <= MAX_FLAT_FIELDS && keys.every(isSimple);
}

/**
 * A copy-on-write view of a value: it can be changed freely while the value stays as it is. A deep copy would do the
 * same, at a cost that grows with the value. Here each object gets a proxy when it is first reached, and writes stay in
 * the proxy, so only the parts that are used cost anything.
 */
export class Draft implements Views {
  private readonly views = new Map<unknown, unknown>();
  /** The object behind each view. An object that the borrower made stands for itself. */
  private readonly sources = new Map<unknown, unknown>();

  /** `onOpaque` is called, and must throw, at a part that a proxy cannot protect from changes. */
  constructor(private readonly onOpaque: () => never) {}

  of<Value>(source: Value): Value {
    if (typeof source === 'function') this.onOpaque();
    if (typeof source !== 'object' || source === null || this.sources.has(source)) return source;
    let view = this.views.get(source);
    if (view === undefined) {
      view = this.open(source);
      this.views.set(source, view);
      this.sources.set(view, source);
    }
    return view as Value;
  }

  sourceOf(view: unknown): unknown {
    return this.sources.get(view) ?? view;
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
        return isFlat(source) ? { ...source } : this.fields(source);
      case 'array':
        return this.items(source as unknown[]);
      case 'map':
      case 'set':
        return draftCollection(source as Collection, this);
    }
  }

  private own<Value>(value: Value): Value {
    if (typeof value === 'object' && value !== null && !this.sources.has(value)) this.sources.set(value, value);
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
      const value: unknown = items[key as number];
      return typeof value === 'function' && !Object.hasOwn(items, key) ? value : this.of(value);
    };
    const search =
      (method: 'includes' | 'indexOf') =>
      (item: unknown, from?: number): unknown =>
        (Object(item) === item ? items.map((other) => this.of(other)) : items)[method](item, from);
    return new Proxy<unknown[]>([], {
      get: (_, key) => (key === 'includes' || key === 'indexOf' ? search(key) : read(key)),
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
}
