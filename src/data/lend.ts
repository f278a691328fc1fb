import { deepCopy } from './deep-copy.js';
import { Draft } from './draft.js';
import { TidemarkError } from '../errors.js';

/** The state has a part that can be neither proxied nor copied, and no `refold` was given to make the state again. */
export class OpaqueState extends Error {
  override readonly name = 'OpaqueState';
}

/** A state that a pure function may borrow. */
export interface Lendable {
  readonly state: unknown;
  /** Folds the same state again from its events. */
  readonly refold?: () => unknown;
}

/**
 * A command's decision must not change the cached state, but user code might. So it gets the cheapest stand-in that
 * works: a `Draft`; a deep copy, if it passes the state to `structuredClone`, which refuses proxies; or the state
 * folded again from its events, if it reaches private fields or closures, which cannot be copied.
 */
export function lend<Result>({ state, refold }: Lendable, use: (state: unknown) => Result): Result {
  let isOpaque = false;
  const onOpaque = (): never => {
    // Noted as well as thrown, since the function may catch what is thrown.
    isOpaque = true;
    throw new OpaqueState();
  };
  const standIns = [(): unknown => new Draft(onOpaque).of(state), (): unknown => deepCopy(state, onOpaque)];
  for (const standIn of standIns) {
    try {
      const result = use(standIn());
      if (!isOpaque) return result;
    } catch (error) {
      const name = (error as Partial<Error> | null)?.name;
      // A method that keeps its fields in a WeakMap fails with a TypeError on any object but the original.
      if (name === 'TypeError') isOpaque = true;
      if (!isOpaque && name !== 'DataCloneError') throw detached(error);
    }
    if (isOpaque) break;
  }
  if (!refold) throw new OpaqueState();
  return use(refold());
}

/** A refusal's details may be part of a draft, which would show what later commands do to the state. */
function detached(error: unknown): unknown {
  if (error instanceof TidemarkError && error.extensions.details !== undefined) {
    Object.assign(error.extensions, { details: deepCopy(error.extensions.details) });
  }
  return error;
}
