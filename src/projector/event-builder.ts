import { eventSource } from '../consumer/event-source.js';
import { beyondTheLog, runsOf, runToHead, type Run } from '../consumer/runs.js';
import { wakeMisfits } from '../consumer/wake-misfits.js';
import type { RawEvent } from '../model/events.js';
import type { Projection } from '../model/projection.js';
import { pause } from '../concurrency/retry.js';
import { continueTrace, within } from '../tracing.js';
import { replayFrom, type LogOf } from '../outbox/replay.js';
import { applyRuns, type ApplyOptions } from './folding/apply-runs.js';
import { applyTogether } from './folding/apply-together.js';
import type { Builder, Target } from './builder.js';
import { confirmStops } from './folding/confirm-stops.js';
import { reconcileEvents } from './reconciling/reconcile-events.js';

/**
 * A projection that gathers streams writes in a transaction, which costs several round trips however small the batch.
 * Small batches run back to back would crowd out the other roles, so after one the projector rests for a multiple of
 * the time that it took.
 */
const SMALL_BATCH = 200;
const REST_FACTOR = 3;
const MAX_REST_MS = 100;

/** Builds a projection by folding the events of its aggregates. */
export function eventBuilder(projection: Projection, logOf: LogOf): Builder<RawEvent> {
  const replay = replayFrom(logOf);

  function optionsFor(target: Target, signal: AbortSignal): ApplyOptions {
    return { projection, store: target.store, replay, writable: () => target.writable(signal) };
  }

  /** Returns whether every stream got through. */
  async function apply(target: Target, runs: Run[], signal: AbortSignal): Promise<boolean> {
    const options = optionsFor(target, signal);
    const stops = await confirmStops(options, runs, await applyRuns(options, runs));
    await target.parking.settle(runs, stops);
    return stops.size === 0;
  }

  return {
    model: projection,
    aggregates: projection.follows,
    sources: projection.follows.map((aggregate) => eventSource(aggregate, logOf(aggregate))),

    async epoch() {
      const logs = await Promise.all(projection.follows.map((aggregate) => logOf(aggregate).open()));
      return Math.max(...logs.map(({ epoch }) => epoch));
    },

    writeTo: (target) => ({
      prepare: () => wakeMisfits(target.parking.due),
      async handle(events, signal) {
        const runs = runsOf(events);
        const spans = events.map(({ id, traceparent }) =>
          traceparent === undefined
            ? undefined
            : continueTrace(`project ${projection.name}`, traceparent, { 'tidemark.event': id }),
        );
        const began = performance.now();
        await within(spans, apply(target, runs, signal));
        if (projection.gathers && events.length < SMALL_BATCH) {
          await pause(Math.min(REST_FACTOR * (performance.now() - began), MAX_REST_MS), signal);
        }
        return beyondTheLog(runs);
      },
      handleHistory: (events, signal) => apply(target, runsOf(events), signal),
      handleTogether: (pages, stored, signal) => applyTogether(optionsFor(target, signal), pages, stored),
      resume: (work, signal) =>
        apply(
          target,
          work.map(({ key }) => runToHead(key)),
          signal,
        ),
    }),

    reconcile(target, cursor, signal) {
      const catchUp = (stream: string): Promise<boolean> => apply(target, [runToHead(stream)], signal);
      return reconcileEvents({ projection, target, logOf, catchUp }, cursor);
    },
  };
}
