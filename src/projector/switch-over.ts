import { DueWorkStore } from '../consumer/due-work.js';
import { CLOCK_SKEW_MS } from '../model/clock.js';
import { withScope } from '../model/retry.js';
import { Wakeup } from '../model/wakeup.js';
import { Lease } from '../mongo/lease.js';
import type { BoardStore } from '../rows/board-store.js';
import { boardIds } from '../rows/board.js';
import { copyName, FENCE_MAX_AGE_MS, type Control } from '../rows/copy.js';
import { switchToNext } from './control.js';
import { consumerOf } from './parking.js';

/** If the switch has not happened by then, the live copy takes writes again. */
const FREEZE_MS = 5000;
const FREEZE_MARGIN_MS = 1000;
/** The next copy is ready once it lags by less than this. */
const READY_LAG_MS = 1500;

/** Whether the next copy is close enough to now for a switch. It costs no read. */
export function isNextReady(board: BoardStore, name: string, { next }: Control): boolean {
  return Date.now() - (board.view.progress(copyName(name, next!.generation)).asOf ?? 0) <= READY_LAG_MS;
}

/** A stream that the next copy has parked and the live one has not. Switching would take its row back, so it waits. */
export async function blockingStream(board: BoardStore, name: string, control: Control): Promise<string | undefined> {
  if (!control.next) return undefined;
  const [next, live] = [control.next, control.live].map(
    ({ generation }) => new DueWorkStore(board.database, consumerOf(copyName(name, generation))),
  ) as [DueWorkStore, DueWorkStore];
  for await (const { key, version } of (await next.all()).find({ consumer: next.consumer, kind: 'stream' })) {
    if (((await live.find('stream', [key])).get(key)?.version ?? Infinity) > version!) return key;
  }
  return undefined;
}

/**
 * Makes the next copy the live one if it is ready, with no step back for any reader. The live copy is frozen first, and
 * the pointer moves only once the next copy holds everything that could have reached the live one.
 */
export async function switchOver(
  board: BoardStore,
  name: string,
  control: Control,
  signal: AbortSignal,
): Promise<void> {
  const { generation } = control.next!;
  const next = copyName(name, generation);
  const asOf = (): number => board.view.progress(next).asOf ?? 0;
  if (!isNextReady(board, name, control) || (await blockingStream(board, name, control))) return;

  const change = (edit: (control: Control) => Omit<Control, 'sequence'>): Promise<Control> =>
    board.changeControl(name, (now) => (now!.next?.generation === generation ? edit(now!) : now!));

  await new Lease(board.database, `switch/${name}`).hold(signal, async (held) => {
    const frozenUntil = Date.now() + FREEZE_MS;
    const frozen = await change((now) => ({ ...now, frozenUntil }));
    if (frozen.frozenUntil !== frozenUntil) return;
    const lastWrite = Date.now() + FENCE_MAX_AGE_MS + CLOCK_SKEW_MS;
    const deadline = frozenUntil - FREEZE_MARGIN_MS;

    await withScope(held.signal, async (scope) => {
      const wakeup = new Wakeup();
      board.view.listen(boardIds.progress(next), wakeup.wake, scope);
      while (asOf() <= lastWrite && Date.now() < deadline && !scope.aborted) {
        await wakeup.sleep(deadline - Date.now(), scope);
      }
    });
    const overtaken = asOf() > lastWrite && !(await blockingStream(board, name, frozen));
    await change((now) => {
      if (now.frozenUntil !== frozenUntil) return now;
      return overtaken ? switchToNext(now, Date.now()) : { ...now, frozenUntil: 0 };
    });
  });
}
