import { isDeepStrictEqual } from 'node:util';
import { couldBeCustomer, ordersByCustomer } from './customers.js';
import { foldLog, type Expected } from './folds.js';
import type { History, Projection } from './history.js';
import { indexBy } from './index-by.js';
import { isCalm } from './outages.js';
import { datedStreams, nameOf, sightings } from './timeline.js';

function show(row: Expected | undefined): string {
  return row ? `${JSON.stringify(row.data)} at version ${row.version}` : 'nothing';
}

function agree(a: Expected | undefined, b: Expected | undefined): boolean {
  return a?.version === b?.version && isDeepStrictEqual(a?.data, b?.data);
}

export function* wrongRows({ log, rows }: History): Iterable<string> {
  for (const [projection, expected] of Object.entries(foldLog(log))) {
    const stored = rows[projection as Projection];
    for (const id of new Set([...expected.keys(), ...Object.keys(stored)])) {
      const last = expected.get(id)?.at(-1);
      if (!agree(stored[id], last)) yield `${projection}/${id} is ${show(stored[id])}; the log gives ${show(last)}`;
    }
  }
}

/** No row of these projections is ever removed. Around a failover, a new primary may for a moment show less than the old. */
function* vanishedRows(history: History): Iterable<string> {
  const seen = indexBy(sightings(history), nameOf);
  for (const read of history.reads) {
    const { saw, startedAt } = read;
    if (!saw || saw.row || !isCalm(read, history)) continue;
    if (seen.get(nameOf(saw))!.some(({ row, at }) => row && at < startedAt)) {
      yield `${nameOf(saw)} was read as null after it had been seen`;
    }
  }
}

export function* wrongSightings(history: History): Iterable<string> {
  const folded = foldLog(history.log);
  const customers = ordersByCustomer(datedStreams(history));
  for (const saw of sightings(history)) {
    const { projection, id, row } = saw;
    if (!row) continue;
    const claim = `${nameOf(saw)} was seen as ${show(row)}`;
    if (projection === 'customers') {
      if (!couldBeCustomer(saw, customers.get(id))) yield `${claim}, which no prefixes of its orders give`;
    } else {
      const expected = folded[projection].get(id)?.[row.version - 1];
      if (!agree(row, expected)) yield `${claim}; the log gives ${show(expected)}`;
    }
  }
  yield* vanishedRows(history);
}

export function* parkedWork(history: History): Iterable<string> {
  if (history.deadLetters > 0) yield `there are ${history.deadLetters} dead letters`;
  for (const { projection, freshness } of sightings(history)) {
    if (freshness.parked > 0) yield `${projection} had ${freshness.parked} parked streams`;
  }
}
