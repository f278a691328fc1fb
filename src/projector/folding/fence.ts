import { pause } from '../../concurrency/retry.js';
import type { BoardStore } from '../../rows/board-store.js';
import { isSameGeneration, FENCE_MAX_AGE_MS, FREEZE_MS, type Control } from '../../rows/generation.js';
import type { RowStore } from '../../rows/row-store.js';

const FROZEN_POLL_MS = 100;

/** One that would last far longer than a freeze does was dated by a clock that was wrong. */
function hasRunOut({ frozenUntil }: Control, now: number): boolean {
  return frozenUntil !== 0 && (frozenUntil < now || frozenUntil > now + 2 * FREEZE_MS);
}

/** Holds a copy's writer back while a rebuild switches away from that copy, and for good once it has. */
export function fence(board: BoardStore, { model, generation }: RowStore): (signal: AbortSignal) => Promise<void> {
  let openAt = -Infinity;
  return async (signal) => {
    while (performance.now() - openAt > FENCE_MAX_AGE_MS) {
      const asked = performance.now();
      let control = await board.readControl(model.name);
      if (control && hasRunOut(control, board.clock.earliest())) {
        // Ending the freeze in the control makes a switch that is late fail, whatever the clocks say.
        control = await board.changeControl(model.name, (now) =>
          hasRunOut(now!, board.clock.earliest()) ? { ...now!, frozenUntil: 0 } : now!,
        );
      }
      const open = control?.frozenUntil === 0 ? [control.live, control.next] : [control?.next];
      if (open.some((candidate) => isSameGeneration(candidate, generation))) {
        openAt = asked;
        // However slow that read was, it began after the events to be written had been read.
        return;
      }
      await pause(FROZEN_POLL_MS, signal);
      signal.throwIfAborted();
    }
  };
}
