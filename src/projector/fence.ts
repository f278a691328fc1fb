import { pause } from '../model/retry.js';
import type { BoardStore } from '../rows/board-store.js';
import { FENCE_MAX_AGE_MS, type Control } from '../rows/copy.js';
import type { RowStore } from '../rows/row-store.js';

const FROZEN_POLL_MS = 100;

function hasRunOut({ frozenUntil }: Control): boolean {
  return frozenUntil !== 0 && frozenUntil < Date.now();
}

/** Holds a copy's writer back while a rebuild switches away from that copy, and for good once it has. */
export function fence(board: BoardStore, { model, copy }: RowStore): (signal: AbortSignal) => Promise<void> {
  let openAt = 0;
  return async (signal) => {
    while (Date.now() - openAt > FENCE_MAX_AGE_MS) {
      const asked = Date.now();
      let control = await board.readControl(model.name);
      if (control && hasRunOut(control)) {
        // Ending the freeze in the control makes a switch that is late fail, whatever the clocks say.
        control = await board.changeControl(model.name, (now) =>
          hasRunOut(now!) ? { ...now!, frozenUntil: 0 } : now!,
        );
      }
      const open = control?.frozenUntil === 0 ? [control.live, control.next] : [control?.next];
      if (open.some((candidate) => candidate?.generation === copy.generation)) {
        openAt = asked;
        // However slow that read was, it began after the events to be written had been read.
        return;
      }
      await pause(FROZEN_POLL_MS, signal);
      signal.throwIfAborted();
    }
  };
}
