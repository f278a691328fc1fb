import { areKeyedAlike } from '../rows/keyed-fields.js';
import { shapeOf } from '../domain/projection-shape.js';
import { keepRunning, runTogether, withScope } from '../concurrency/retry.js';
import { Wakeup } from '../concurrency/wakeup.js';
import { boardIds } from '../rows/board.js';
import type { Control, Generation } from '../rows/generation.js';
import { RowStore } from '../rows/row-store.js';
import { runGeneration, type Builder, type ProjectorContext } from './builder.js';
import { codeOf, deploy, isBuiltBy, needsRebuild } from './rebuilding/control.js';
import { fillKeys } from './rebuilding/fill-keys.js';
import { removeRetired } from './rebuilding/retire.js';
import { isNextReady, switchOver } from './rebuilding/switch-over.js';

const TEND_MS = 250;
const READY_POLL_MS = 25;
/** How often to check whether another process, which was filling in sort keys, has died. */
const FILL_POLL_MS = 1000;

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

/** Writes to the generations that are of this code's version and shape, so old and new code can run side by side. */
async function runOwnGenerations(context: ProjectorContext, builder: Builder, signal: AbortSignal): Promise<void> {
  const { name, version } = builder.model;
  const shape = shapeOf(builder.model);
  const running = new Map<number, AbortController>();
  const tasks: Promise<void>[] = [];
  try {
    await onControl(context, name, signal, ({ live, next }) => {
      const mine = [live, next].filter((generation): generation is Generation =>
        isBuiltBy(generation, { version, shape }),
      );
      for (const [number, stop] of running) if (!mine.some(({ generation }) => generation === number)) stop.abort();
      for (const generation of mine.filter(({ generation }) => !running.has(generation))) {
        const stop = new AbortController();
        running.set(generation.generation, stop);
        tasks.push(runGeneration(context, builder, generation, stop.signal));
      }
      if (mine.length === 0) {
        const message =
          'The rows are of another version or shape than this code. To go back to this one, run `tidemark rebuild`';
        context.logger.warn({ version, live: live.version }, message);
      }
      return Infinity;
    });
  } finally {
    for (const stop of running.values()) stop.abort();
    await Promise.all(tasks);
  }
}

/** Fills in the live generation's sort keys whenever the code wants different ones from those that it has. */
function keepKeys(context: ProjectorContext, { model }: Builder, signal: AbortSignal): Promise<void> {
  const { board } = context;
  const code = { version: model.version, shape: shapeOf(model) };
  return onControl(context, model.name, signal, async ({ live }) => {
    if (!live.keyed || areKeyedAlike(live.keyed.ready, live.keyed.wanted) || !isBuiltBy(live, code)) return Infinity;
    await fillKeys(board, new RowStore(board.database, model, live), signal);
    return FILL_POLL_MS;
  });
}

/**
 * Supervises one projection: runs its generations, switches to a rebuilt one, fills in sort keys and removes retired
 * generations. In development, a changed row schema or list causes a rebuild even without a new version.
 */
export function superviseProjection(
  parent: ProjectorContext,
  builder: Builder,
  signal: AbortSignal,
  development = false,
): Promise<void> {
  const { name, version } = builder.model;
  const shape = shapeOf(builder.model);
  const context = { ...parent, logger: parent.logger.child({ projection: name }) };
  const tend = (scope: AbortSignal): Promise<void> =>
    onControl(context, name, scope, async (control) => {
      const isBuilding = isBuiltBy(control.next, { version, shape });
      if (isBuilding) await switchOver(context.board, name, control, scope);
      await removeRetired(context, name, control);
      if (isBuilding && !isNextReady(context.board, name, control)) return READY_POLL_MS;
      return isBuilding || control.retired.length > 0 ? TEND_MS : Infinity;
    });

  return keepRunning(context.logger, signal, async () => {
    const code = codeOf(builder.model, await builder.epoch());
    const now = context.board.clock.latest();
    const before = await context.board.readControl(name);
    if (before && needsRebuild(before, code, development)) await builder.checkRebuild?.();
    await context.board.changeControl(name, (control) => deploy(control, code, now, development));
    await runTogether(signal, [
      (scope) => runOwnGenerations(context, builder, scope),
      (scope) => keepRunning(context.logger, scope, () => tend(scope)),
      (scope) => keepRunning(context.logger, scope, () => keepKeys(context, builder, scope)),
    ]);
  });
}
