import assert from 'node:assert/strict';
import { auditRow } from '../domain/audit.js';
import type { RawEvent } from '../model/events.js';
import { keysOf, readEventFor, type FoldedRow } from '../domain/fold.js';
import { copyOf } from '../data/plain-json.js';
import type { Projection } from '../model/projection.js';
import { foldSteps, stepsOf, type Stop } from '../projector/folding/fold-batch.js';
import { following } from './declared-by.js';

/** Each stream in turn, each event once and in order. */
export function plainFold(projection: Projection, streams: readonly (readonly RawEvent[])[]): Map<string, FoldedRow> {
  const stops = new Map<string, Stop>();
  const steps = stepsOf(projection, new Map(streams.map((events, index) => [String(index), events])), stops);
  const rows = foldSteps(projection, steps, new Map(), stops);
  for (const { error } of stops.values()) throw error;
  return rows!;
}

export function assertAudited(
  projection: Projection,
  streams: readonly (readonly RawEvent[])[],
  rows: Map<string, FoldedRow>,
): void {
  const read = streams.map((events) => events.map((raw) => readEventFor(projection, raw)));
  const touched = read.map((events) => new Set(events.flatMap((event) => keysOf(projection, event))));
  for (const [id, { data }] of rows) {
    const fields = auditRow(projection, id, data, read.filter((_, index) => touched[index]!.has(id)).flat());
    assert.ok(
      fields.length === 0,
      `The audit of ${projection.name} disagrees with the row ${id} at ${fields.join(', ')}.`,
    );
  }
}

type Versioned<Data> = Data & { lastAppliedVersion: number };

export interface GivenRows<Data> {
  row(id: string): Versioned<Data> | null;
  /** Asserts that the row has each of the given fields, or for null that it is not there. */
  thenRow(id: string, expected: Partial<Versioned<Data>> | null): GivenRows<Data>;
}

/**
 * Tests a projection with no servers: `givenStreams(orders, [stream(order, 'ORD-1', events)]).thenRow(…)`. Its audit
 * runs too.
 */
export function givenStreams<Data>(
  projection: Projection<Data, unknown>,
  streams: readonly (readonly RawEvent[])[],
): GivenRows<Data> {
  const follower = following(projection, streams);
  const rows = plainFold(follower, streams);
  assertAudited(follower, streams, rows);
  const result: GivenRows<Data> = {
    row(id) {
      const { data = null, version = 0 } = rows.get(id) ?? {};
      return data === null ? null : { ...copyOf(data as Data), lastAppliedVersion: version };
    },
    thenRow(id, expected) {
      const row = result.row(id) as Record<string, unknown> | null;
      assert.deepEqual(
        row && expected ? Object.fromEntries(Object.keys(expected).map((field) => [field, row[field]])) : row,
        expected,
      );
      return result;
    },
  };
  return result;
}
