import { keepRunning, pause } from '../../concurrency/retry.js';
import type { Database } from '../../mongo/cluster.js';
import { Lease, type Held } from '../../mongo/lease.js';
import { targetOf, type Builder, type ProjectorContext, type Target } from '../builder.js';
import { reconcilePass } from './reconcile-pass.js';

export interface ReconcilerSettings {
  /** The share of the time that a process may spend on reconciling, over all its projections. */
  readonly share: number;
  /** The rest between the end of a pass and the start of the next. */
  readonly restMs: number;
}

interface ReconcilerState {
  /** The pass that is under way. `copy` is the stored name for its generation. */
  pass: { copy: string; startedAt: Date; cursor: unknown } | null;
  finishedAt: Date;
}

export function reconcilerLease(database: Database, projection: string): Lease<ReconcilerState> {
  return new Lease(database, `reconcile/${projection}`);
}

/**
 * A slice that took longer was stalled, by an outage or a suspended machine. The cap keeps that from causing hours of
 * rest.
 */
const LONGEST_SLICE_MS = 10_000;

/**
 * Holds reconciliation to its share of the time, by pausing after each slice in proportion to how long that took. It
 * counts elapsed time and not CPU, so it also backs off when the servers are slow.
 */
class Budget {
  private freeAt = 0;

  constructor(private readonly share: number) {}

  async spend(since: number, signal: AbortSignal): Promise<void> {
    const now = performance.now();
    this.freeAt = Math.max(this.freeAt, since) + Math.min(now - since, LONGEST_SLICE_MS) / this.share;
    await pause(this.freeAt - now, signal);
  }
}

async function runPass(
  builder: Builder,
  target: Target,
  held: Held<ReconcilerState>,
  budget: Budget,
  isLive: () => boolean,
): Promise<void> {
  const generation = target.store.name;
  const { clock } = target.store.database.cluster;
  const pass =
    held.state.pass?.copy === generation
      ? held.state.pass
      : { copy: generation, startedAt: new Date(clock.earliest()), cursor: null };
  let since = performance.now();
  for await (const { cursor, waitMs = 0 } of reconcilePass(builder, target, { ...pass, repair: false }, held.signal)) {
    await held.save({ pass: { ...pass, cursor } });
    await Promise.all([budget.spend(since, held.signal), pause(waitMs, held.signal)]);
    if (!isLive()) return;
    since = performance.now();
  }
  await held.save({ pass: null, finishedAt: clock.now() });
}

/**
 * Returns a function that reconciles a projection with its source, pass after pass. All projections share one time
 * budget. The cursor is saved with the lease, so any process can resume a pass.
 */
export function createReconciler(
  context: ProjectorContext,
  { share, restMs }: ReconcilerSettings,
  signal: AbortSignal,
): (builder: Builder) => Promise<void> {
  const { board, logger } = context;
  const budget = new Budget(share);
  const reconcile = async (builder: Builder): Promise<void> => {
    const { name, version } = builder.model;
    const lease = reconcilerLease(board.database, name);
    const live = board.view.control(name)?.live;
    const finishedAt = (await lease.read()).finishedAt?.getTime() ?? 0;
    // The distance counts in both directions, since a clock that was ahead may have set `finishedAt`.
    const rested = Math.abs(board.clock.latest() - finishedAt) >= restMs;
    // Rows of another version were made by other code, so this code cannot check them.
    if (rested && live?.version === version) {
      const isLive = (): boolean => board.view.control(name)?.live.generation === live.generation;
      await lease.hold(signal, (held) =>
        runPass(builder, targetOf(context, builder.model, live), held, budget, isLive),
      );
    }
    await pause(restMs, signal);
  };
  return (builder) => keepRunning(logger, signal, () => reconcile(builder));
}
