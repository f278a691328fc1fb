import { pause } from '../../concurrency/retry.js';
import type { BoardStore } from '../../rows/board-store.js';
import { isSameGeneration, FENCE_MAX_AGE_MS, FREEZE_MS, type Control } from '../../rows/generation.js';
import type { RowStore } from '../../rows/row-store.js';

const FROZEN_POLL_MS = 100;

/**
 * Whether a freeze has expired. One that ends implausibly far ahead was dated by a wrong clock, and counts as expired.
 */
function hasRunOut({ frozenUntil }: Control, now: number): boolean {
  return frozenUntil !== 0 && (frozenUntil < now || frozenUntil > now + 2 * FREEZE_MS);
}

/**
 * During a rebuild's switch, the old generation must take no writes, or readers could go back in time when they move to
 * the new one. This returns a function that a writer awaits before each write. It blocks while the generation is
 * frozen, and for good once it is retired.
 */
export function fence(board: BoardStore, { model, generation }: RowStore): (signal: AbortSignal) => Promise<void> {
  let openAt = -Infinity;
  return async (signal) => {
    while (performance.now() - openAt > FENCE_MAX_AGE_MS) {
      const asked = performance.now();
      let control = await board.readControl(model.name);
      if (control && hasRunOut(control, board.clock.earliest())) {
        // Clear the freeze in the control itself, so that a switch which is running late fails whatever the clocks say.
        control = await board.changeControl(model.name, (now) =>
          hasRunOut(now!, board.clock.earliest()) ? { ...now!, frozenUntil: 0 } : now!,
        );
      }
      const open = control?.frozenUntil === 0 ? [control.live, control.next] : [control?.next];
      if (open.some((candidate) => isSameGeneration(candidate, generation))) {
        openAt = asked;
        // Go ahead even if the read was slow: it began after the events were read, so they precede any freeze it
        // missed.
        return;
      }
      await pause(FROZEN_POLL_MS, signal);
      signal.throwIfAborted();
    }
  };
}
