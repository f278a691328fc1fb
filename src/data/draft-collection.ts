export type Collection = Map<unknown, unknown> | Set<unknown>;

/** How a draft translates between the objects of a state and their views (the proxies that stand for them). */
export interface Views {
  of<Value>(source: Value): Value;
  sourceOf(view: unknown): unknown;
}

/** The entries of a Map or a Set, with changes laid over them. A Set's values are its keys. */
class Overlay {
  /** These two go by the source's keys. */
  private readonly replaced = new Map<unknown, unknown>();
  private readonly removed = new Set<unknown>();
  /** What comes after the source's entries, a key that was removed and set again included. */
  private readonly added = new Map<unknown, unknown>();

  constructor(
    private readonly source: Collection,
    private readonly views: Views,
  ) {}

  get size(): number {
    return this.source.size - this.removed.size + this.added.size;
  }

  has(key: unknown): boolean {
    return this.added.has(key) || this.keeps(this.views.sourceOf(key));
  }

  get(key: unknown): unknown {
    const own = this.views.sourceOf(key);
    return this.keeps(own) ? this.valueAt(own, (this.source as Map<unknown, unknown>).get(own)) : this.added.get(key);
  }

  set(key: unknown, value: unknown): void {
    const own = this.views.sourceOf(key);
    if (this.keeps(own)) this.replaced.set(own, value);
    else this.added.set(key, value);
  }

  delete(key: unknown): boolean {
    const own = this.views.sourceOf(key);
    if (!this.keeps(own)) return this.added.delete(key);
    this.removed.add(own);
    return true;
  }

  clear(): void {
    for (const key of this.source.keys()) this.removed.add(key);
    this.added.clear();
  }

  *keys(): Generator<unknown> {
    for (const key of this.source.keys()) if (!this.removed.has(key)) yield this.views.of(key);
    yield* this.added.keys();
  }

  *values(): Generator<unknown> {
    for (const [, value] of this.entries()) yield value;
  }

  *entries(): Generator<[unknown, unknown]> {
    for (const [key, value] of this.source.entries()) {
      if (!this.removed.has(key)) yield [this.views.of(key), this.valueAt(key, value)];
    }
    yield* this.added;
  }

  private keeps(key: unknown): boolean {
    return this.source.has(key) && !this.removed.has(key);
  }

  private valueAt(key: unknown, value: unknown): unknown {
    return this.replaced.has(key) ? this.replaced.get(key) : this.views.of(value);
  }
}

/** The view of a Map or a Set. Nothing that is done to it copies the entries that it does not visit. */
export function draftCollection(source: Collection, views: Views): Collection {
  const overlay = new Overlay(source, views);
  const isMap = 'get' in source;
  const methods: Record<PropertyKey, unknown> = {
    [isMap ? 'set' : 'add']: (key: unknown, value: unknown) => (overlay.set(key, isMap ? value : key), view),
    [Symbol.iterator]: () => (isMap ? overlay.entries() : overlay.keys()),
    forEach(visit: (...entry: unknown[]) => void, self: unknown): void {
      for (const [key, value] of overlay.entries()) visit.call(self, value, key, view);
    },
  };
  const view: Collection = new Proxy(isMap ? new Map() : new Set(), {
    get(empty, key): unknown {
      if (key === 'size') return overlay.size;
      if (Object.hasOwn(methods, key)) return methods[key];
      const member: unknown = Reflect.get(empty, key);
      if (typeof member !== 'function' || key in Object.prototype) return member;
      if (key in overlay) return (Reflect.get(overlay, key) as () => unknown).bind(overlay);
      // Such as `union`, which works only on a real Set.
      return member.bind(isMap ? new Map(overlay.entries()) : new Set(overlay.keys()));
    },
  });
  return view;
}
