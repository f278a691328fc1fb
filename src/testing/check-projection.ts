import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { nextEvents, runsOf } from '../consumer/runs.js';
import { deepCopy } from '../data/deep-copy.js';
import { differences } from '../data/differences.js';
import type { RawEvent } from '../model/events.js';
import type { FoldedRow } from '../domain/fold.js';
import { streamName } from '../model/names.js';
import type { Projection } from '../model/projection.js';
import type { Replay } from '../outbox/replay.js';
import { foldSteps, stepsOf, type Stop } from '../projector/folding/fold-batch.js';
import { following } from './declared-by.js';
import { deliveries, type Delivery } from './deliveries.js';
import { assertAudited, plainFold } from './given-projection.js';

/** The projector's own ordering and folding, on rows that are kept in a map. */
async function deliver(
  projection: Projection,
  all: readonly RawEvent[],
  plan: readonly Delivery[],
): Promise<Map<string, FoldedRow>> {
  const [rows, checkpoints] = [new Map<string, FoldedRow>(), new Map<string, number>()];
  const replay: Replay = (ranges) =>
    ranges.map(({ stream, after, through }) => [
      stream,
      all.filter(
        ({ aggregate, streamId, version }) =>
          streamName(aggregate, streamId) === stream && after < version && version <= through,
      ),
    ]);

  async function apply(batch: readonly number[], writes: boolean): Promise<void> {
    const events = await nextEvents(
      replay,
      runsOf(batch.map((index) => all[index]!)),
      ({ stream }) => checkpoints.get(stream) ?? 0,
    );
    const stops = new Map<string, Stop>();
    const steps = stepsOf(projection, events, stops);
    const folded = foldSteps(projection, steps, deepCopy(rows), stops);
    for (const { error } of stops.values()) throw error;
    if (!writes) return;
    for (const [key, row] of folded!) rows.set(key, row);
    for (const { stream, event } of steps) checkpoints.set(stream, event.version);
  }

  for (const { batch, crash } of plan) {
    if (crash !== 'none') await apply(batch, crash === 'after-write');
    await apply(batch, true);
  }
  return rows;
}

/**
 * Asserts that any mix of repeats, reordering, batch boundaries and crashes ends in the rows of a plain fold, and that
 * the audit agrees with them. It catches a fold that depends on the order between streams, or on anything but its
 * arguments. It needs no servers, and the same seed tries the same cases.
 */
export async function checkProjection<Data>(
  subject: Projection<Data, unknown>,
  streams: readonly (readonly RawEvent[])[],
  { seed = 1, runs = 100 }: { seed?: number; runs?: number } = {},
): Promise<void> {
  const projection = following(subject, streams);
  const expected = plainFold(projection, streams);
  assertAudited(projection, streams, expected);
  const all = streams.flat();

  const property = fc.property(deliveries(all.length), async (plan) => {
    const rows = await deliver(projection, all, plan);
    for (const id of new Set([...expected.keys(), ...rows.keys()])) {
      const fields = differences(expected.get(id)?.data, rows.get(id)?.data);
      if (expected.get(id)?.version !== rows.get(id)?.version) fields.push('lastAppliedVersion');
      const order = plan.flatMap(({ batch }) => batch.map((index) => `${all[index]!.streamId}@${all[index]!.version}`));
      assert.ok(
        fields.length === 0,
        `The row ${id} of ${projection.name} differs at ${fields.join(', ')} when events arrive as ${order.join(' ')}. ` +
          'A fold must depend only on its arguments, and not on the order between streams.',
      );
    }
  });
  // The assertion's own message names the order of the events, which fast-check's counterexample does not.
  await fc.assert(property, { seed, numRuns: runs }).catch((error: Error) => {
    throw (error.cause as Error | undefined) ?? error;
  });
}
