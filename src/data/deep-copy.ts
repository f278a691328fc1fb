import { kindOf } from './value-kind.js';

const sliceBytes = (Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array).slice;

/**
 * A copy that shares nothing changeable with the value. Unlike `structuredClone` it keeps classes and functions.
 * What cannot be copied is shared, and `onShared` is told.
 */
export function deepCopy<Value>(value: Value, onShared?: () => void): Value {
  const copies = new Map<unknown, unknown>();
  // Filled from a queue, since a linked list in a state can be deeper than the stack.
  const unfilled: (() => void)[] = [];

  function shell<Copy>(source: unknown, empty: Copy, fill?: (empty: Copy) => void): Copy {
    copies.set(source, empty);
    if (fill) unfilled.push(() => fill(empty));
    return empty;
  }

  function copyFields(source: Record<PropertyKey, unknown>, target: Record<PropertyKey, unknown>): void {
    for (const key of Reflect.ownKeys(source)) {
      const field = Object.getOwnPropertyDescriptor(source, key)!;
      if (isClosure(key, field)) onShared?.();
      if (field.enumerable && 'value' in field && !(key in target)) target[key] = copy(field.value);
      else Object.defineProperty(target, key, 'value' in field ? unlocked(field, copy(field.value)) : field);
    }
  }

  function copy(source: unknown): unknown {
    if (typeof source !== 'object' || source === null) return source;
    if (copies.has(source)) return copies.get(source);
    switch (kindOf(source)) {
      case 'object':
        return shell(source, Object.create(Object.getPrototypeOf(source) as object | null) as never, (target) =>
          copyFields(source as Record<PropertyKey, unknown>, target),
        );
      case 'array':
        return shell(source, new Array<unknown>((source as unknown[]).length), (target) =>
          (source as unknown[]).forEach((item, index) => (target[index] = copy(item))),
        );
      case 'map':
        return shell(source, new Map(), (target) =>
          (source as Map<unknown, unknown>).forEach((item, key) => target.set(copy(key), copy(item))),
        );
      case 'set':
        return shell(source, new Set(), (target) => (source as Set<unknown>).forEach((item) => target.add(copy(item))));
      case 'date':
        return shell(source, new Date((source as Date).getTime()));
      case 'bytes':
        return shell(source, sliceBytes.call(source));
      case 'opaque':
        onShared?.();
        return source;
      case 'constant':
        return source;
    }
  }

  const root = copy(value);
  while (unfilled.length > 0) unfilled.pop()!();
  return root as Value;
}

/** An object's own function or getter may be bound to the original, whichever object it is called on. */
export function isClosure(key: PropertyKey, field: PropertyDescriptor): boolean {
  return !('value' in field) || (typeof field.value === 'function' && key !== 'constructor');
}

export function unlocked({ enumerable }: PropertyDescriptor, value: unknown): PropertyDescriptor {
  return { value, enumerable, writable: true, configurable: true };
}
