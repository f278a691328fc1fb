import { backlogOf } from '../outbox/backlog.js';
import type { Builder, Target } from '../projector/builder.js';
import { consumerOf } from '../projector/folding/parking.js';
import type { System } from './system.js';

/** An `asOf` that is older than this has stopped. */
const STOPPED_MS = 2000;

/**
 * True if nothing was on its way to the generation when this was called: no event in an outbox, and no record that its
 * group has not committed. That proves it fresh, as `asOf` would, even while no relay or projector runs.
 */
async function isDrained({ brokers, logOf }: System, builder: Builder, generation: string): Promise<boolean> {
  // Events move from the outbox to Kafka, so the outbox is looked at first.
  for (const aggregate of builder.aggregates) if ((await backlogOf(logOf(aggregate))).get(aggregate)) return false;
  for (const { topic } of builder.sources) {
    const committed = await brokers.committed(consumerOf(generation), topic);
    if ((await brokers.offsetRanges(topic)).some(({ high }, partition) => committed[partition] !== high)) return false;
  }
  return builder.aggregates.length > 0;
}

export interface DrainedTarget extends Target {
  /** To be called before a pass, and whenever the pass waits for `asOf`. */
  refresh(): Promise<void>;
}

/**
 * With no app running, `asOf` stands still, so the reconciler would take a deleted row for lag. This wraps a target so
 * that its `asOf` moves up to the last time at which `isDrained` held.
 */
export function withDrainedAsOf(system: System, builder: Builder, target: Target): DrainedTarget {
  let [drainedAt, lags] = [0, false];
  return {
    ...target,
    keepsUp: () => drainedAt > 0 && !lags,
    progress() {
      const { asOf, ...rest } = target.progress();
      return { asOf: asOf && Math.max(asOf, drainedAt), ...rest };
    },
    async refresh() {
      const now = system.board.clock.earliest();
      if (lags || now - (target.progress().asOf ?? now) < STOPPED_MS) return;
      lags = !(await isDrained(system, builder, target.store.name).catch(() => false));
      if (!lags) drainedAt = now;
    },
  };
}
