import { DueWorkStore } from '../../consumer/due-work.js';
import { pause, withScope } from '../../concurrency/retry.js';
import { Wakeup } from '../../concurrency/wakeup.js';
import { Lease } from '../../mongo/lease.js';
import type { BoardStore } from '../../rows/board-store.js';
import { boardIds } from '../../rows/board.js';
import { generationName, FENCE_MAX_AGE_MS, FREEZE_MS, type Control } from '../../rows/generation.js';
import { switchToNext } from './control.js';
import { consumerOf } from '../folding/parking.js';

const FREEZE_MARGIN_MS = 1000;
/** The next generation is ready once it lags by less than this. */
const READY_LAG_MS = 1500;

/** Whether the next generation is close enough to now for a switch. It costs no read. */
export function isNextReady(board: BoardStore, name: string, { next }: Control): boolean {
  const { asOf } = board.view.progress(generationName(name, next!.generation));
  return (board.view.lagOf(asOf) ?? Infinity) <= READY_LAG_MS;
}

/**
 * Finds a stream that the next generation has parked at an earlier point than the live one has reached. A switch would
 * move its row backwards, so the switch waits.
 */
export async function blockingStream(board: BoardStore, name: string, control: Control): Promise<string | undefined> {
  if (!control.next) return undefined;
  const [next, live] = [control.next, control.live].map(
    ({ generation }) => new DueWorkStore(board.database, consumerOf(generationName(name, generation))),
  ) as [DueWorkStore, DueWorkStore];
  for await (const { key, version } of (await next.all()).find({ consumer: next.consumer, kind: 'stream' })) {
    if (((await live.find('stream', [key])).get(key)?.version ?? Infinity) > version!) return key;
  }
  return undefined;
}

/**
 * Makes the next generation live, if it is ready. No reader may see a row go backwards, so the live generation is
 * frozen first, and the switch happens only once the next one has everything that the live one could have. If that
 * takes too long, the freeze is lifted and a later call tries again.
 */
export async function switchOver(
  board: BoardStore,
  name: string,
  control: Control,
  signal: AbortSignal,
): Promise<void> {
  const { generation } = control.next!;
  const next = generationName(name, generation);
  if (!isNextReady(board, name, control) || (await blockingStream(board, name, control))) return;

  const change = (edit: (control: Control) => Omit<Control, 'sequence'>): Promise<Control> =>
    board.changeControl(name, (now) => (now!.next?.generation === generation ? edit(now!) : now!));

  await new Lease(board.database, `switch/${name}`).hold(signal, async (held) => {
    const frozenUntil = board.clock.earliest() + FREEZE_MS;
    const deadline = performance.now() + FREEZE_MS - FREEZE_MARGIN_MS;
    const frozen = await change((now) => ({ ...now, frozenUntil }));
    if (frozen.frozenUntil !== frozenUntil) return;
    // After this pause, every writer of the live generation has either seen the freeze or already read the last events
    // that it will write.
    await pause(FENCE_MAX_AGE_MS);
    const lastWrite = await board.newTick();
    const hasOvertaken = (): boolean => board.view.progress(next).tick > lastWrite;

    await withScope(held.signal, async (scope) => {
      const wakeup = new Wakeup();
      board.view.listen(boardIds.progress(next), wakeup.wake, scope);
      while (!hasOvertaken() && performance.now() < deadline && !scope.aborted) {
        await wakeup.sleep(deadline - performance.now(), scope);
      }
    });
    const overtaken = hasOvertaken() && !(await blockingStream(board, name, frozen));
    await change((now) => {
      if (now.frozenUntil !== frozenUntil) return now;
      return overtaken ? switchToNext(now, board.clock.latest()) : { ...now, frozenUntil: 0 };
    });
  });
}
