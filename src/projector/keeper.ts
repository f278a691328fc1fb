import { keepRunning, runTogether, withScope } from '../model/retry.js';
import { Wakeup } from '../model/wakeup.js';
import { boardIds } from '../rows/board.js';
import type { Control, Copy } from '../rows/copy.js';
import { runCopy, type Builder, type ProjectorContext } from './builder.js';
import { deploy } from './control.js';
import { removeRetired } from './retire.js';
import { isNextReady, switchOver } from './switch-over.js';

const TEND_MS = 250;
const READY_POLL_MS = 25;

/** Runs `look` now, whenever the projection's control changes, and after the time that it returns. */
async function onControl(
  { board }: ProjectorContext,
  name: string,
  signal: AbortSignal,
  look: (control: Control) => Promise<number> | number,
): Promise<void> {
  await withScope(signal, async (scope) => {
    const wakeup = new Wakeup();
    board.view.listen(boardIds.control(name), wakeup.wake, scope);
    while (!scope.aborted) {
      const control = board.view.control(name);
      if (!control) throw new Error(`The control of the projection ${name} is gone.`);
      await wakeup.sleep(await look(control), scope);
    }
  });
}

/** Writes to the copies that are of this code's version, so old and new code can run side by side. */
async function runOwnCopies(context: ProjectorContext, builder: Builder, signal: AbortSignal): Promise<void> {
  const { name, version } = builder.model;
  const running = new Map<number, AbortController>();
  const tasks: Promise<void>[] = [];
  try {
    await onControl(context, name, signal, ({ live, next }) => {
      const mine = [live, next].filter((copy): copy is Copy => copy?.version === version);
      for (const [generation, stop] of running) if (!mine.some((copy) => copy.generation === generation)) stop.abort();
      for (const copy of mine.filter(({ generation }) => !running.has(generation))) {
        const stop = new AbortController();
        running.set(copy.generation, stop);
        tasks.push(runCopy(context, builder, copy, stop.signal));
      }
      if (mine.length === 0) {
        const message =
          'The rows are of another version than this code. To go back to this one, run `tidemark rebuild`';
        context.logger.warn({ version, live: live.version }, message);
      }
      return Infinity;
    });
  } finally {
    for (const stop of running.values()) stop.abort();
    await Promise.all(tasks);
  }
}

/** The projector's work for one projection: its copies, the switch between them, and clearing up. */
export function keepProjection(parent: ProjectorContext, builder: Builder, signal: AbortSignal): Promise<void> {
  const { name, version } = builder.model;
  const context = { ...parent, logger: parent.logger.child({ projection: name }) };
  const tend = (scope: AbortSignal): Promise<void> =>
    onControl(context, name, scope, async (control) => {
      const isBuilding = control.next?.version === version;
      if (isBuilding) await switchOver(context.board, name, control, scope);
      await removeRetired(context, name, control);
      if (isBuilding && !isNextReady(context.board, name, control)) return READY_POLL_MS;
      return isBuilding || control.retired.length > 0 ? TEND_MS : Infinity;
    });

  return keepRunning(context.logger, signal, async () => {
    const code = { version, epoch: await builder.epoch() };
    const now = context.board.clock.latest();
    const before = await context.board.readControl(name);
    if (before && deploy(before, code, now) !== before) await builder.checkRebuild?.();
    await context.board.changeControl(name, (control) => deploy(control, code, now));
    await runTogether(signal, [
      (scope) => runOwnCopies(context, builder, scope),
      (scope) => keepRunning(context.logger, scope, () => tend(scope)),
    ]);
  });
}
