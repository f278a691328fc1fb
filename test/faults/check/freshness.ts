import { couldBeCustomer, ordersByCustomer } from './customers.js';
import type { History, Read, Sighting } from './history.js';
import { datedStreams, nameOf, sightings, streamBehind, type DatedEvent } from './timeline.js';

/** A gateway that is short of CPU may overstate a lag, but by far less than a wrong clock would. */
const LAG_EXCESS_MS = 30_000;

/** Compares rows that were seen with the events behind them. */
function judgeOf(history: History) {
  const streams = datedStreams(history);
  const customers = ordersByCustomer(streams);
  const eventsBehind = (saw: Sighting): readonly DatedEvent[] =>
    (saw.projection === 'customers' ? customers.get(saw.id)?.flat() : streams.get(streamBehind(saw))) ?? [];
  function lacks(saw: Sighting, mustHave: (event: DatedEvent) => boolean): boolean {
    if (saw.projection === 'customers') return !couldBeCustomer(saw, customers.get(saw.id), mustHave);
    return eventsBehind(saw)
      .slice(saw.row?.version ?? 0)
      .some(mustHave);
  }
  return { eventsBehind, lacks };
}

const storedBefore = (asOf: number | null) => (event: DatedEvent) => asOf !== null && event.storedBy < asOf;

/** Those whose `asOf` claims something about their own row. */
export function vouchingSightings(history: History): Set<Sighting> {
  const { eventsBehind } = judgeOf(history);
  return new Set(sightings(history).filter((saw) => eventsBehind(saw).some(storedBefore(saw.freshness.asOf))));
}

function* falseLags({ saw, startedAt }: Read): Iterable<string> {
  if (!saw) return;
  const { asOf, lagMs } = saw.freshness;
  const claim = `${nameOf(saw)} was given with a lag of ${lagMs} ms`;
  if (asOf === null) {
    if (lagMs !== null) yield `${claim} and no asOf`;
  } else if (asOf + (lagMs ?? 0) < startedAt) yield `${claim}, less than the age of its asOf`;
  else if (asOf + lagMs! > saw.at + LAG_EXCESS_MS) yield `${claim}, far more than the age of its asOf`;
}

export function* falseAsOfs(history: History): Iterable<string> {
  const { lacks } = judgeOf(history);
  for (const saw of sightings(history)) {
    const { asOf } = saw.freshness;
    if (asOf === null) continue;
    const claim = `${nameOf(saw)} at version ${saw.row?.version ?? 0} was given as of ${new Date(asOf).toISOString()}`;
    if (asOf > saw.at) yield `${claim}, which was still to come`;
    else if (lacks(saw, storedBefore(asOf))) yield `${claim}, without an event that was stored before then`;
  }
  for (const read of history.reads) yield* falseLags(read);
}

export const claimsCaughtUp = ({ saw, after }: Read): boolean => after.length > 0 && saw?.freshness.caughtUp === true;

export function* falseCaughtUps(history: History): Iterable<string> {
  const { lacks } = judgeOf(history);
  for (const { saw, after } of history.reads.filter(claimsCaughtUp)) {
    if (lacks(saw!, ({ commandId }) => after.includes(commandId))) {
      yield `${nameOf(saw!)} was given as caught up without one of ${after.join(', ')}`;
    }
  }
}
