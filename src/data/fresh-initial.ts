import { deepCopy } from './deep-copy.js';
import { kindOf } from './value-kind.js';

function changeablePartsOf(value: unknown): Set<unknown> {
  const parts = new Set<unknown>([value]);
  for (const part of parts) {
    const kind = kindOf(part);
    if (kind === 'constant' || kind === 'opaque') parts.delete(part);
    else if (kind === 'map' || kind === 'set') for (const item of (part as Set<unknown>).values()) parts.add(item);
    else for (const item of Object.values(part as object)) parts.add(item);
  }
  return parts;
}

/**
 * `evolve` may change its state in place, so if `initial` returned the same object twice, or the same array inside a
 * new object, all streams would share state. Two calls show whether it does, and if so each stream gets a deep copy.
 */
export function freshInitial<State>(initial: () => State): () => State {
  let make: (() => State) | undefined;
  const choose = (): (() => State) => {
    const first = changeablePartsOf(initial());
    const shares = [...changeablePartsOf(initial())].some((part) => first.has(part));
    return shares ? () => deepCopy(initial()) : initial;
  };
  return () => (make ??= choose())();
}
