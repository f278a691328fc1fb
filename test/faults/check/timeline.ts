import { acknowledgements, streamOf } from './answers.js';
import type { History, LoggedEvent, Sighting } from './history.js';
import { indexBy } from './index-by.js';

/** An event, with the bounds between which it was stored. */
export interface DatedEvent extends LoggedEvent {
  readonly notBefore: number;
  /** Infinity if nothing shows that it was. */
  readonly storedBy: number;
}

export function sightings({ reads, subscribers }: Pick<History, 'reads' | 'subscribers'>): Sighting[] {
  return [...reads.flatMap(({ saw }) => saw ?? []), ...subscribers.flatMap(({ saw }) => saw)];
}

export const nameOf = ({ projection, id }: Sighting): string => `${projection}/${id}`;

/** The stream behind a row of `orders` or `products`. */
export const streamBehind = ({ projection, id }: Sighting): string => `${projection.slice(0, -1)}/${id}`;

/** Events and records do not say which process dated them, so a time may be by any clock that could have shown it. */
function possibleTimes(shown: number, { wrongClocks }: History): number[] {
  const corrected = wrongClocks.flatMap(({ from, to, offsetsMs }) =>
    offsetsMs.map((offset) => shown - offset).filter((time) => time >= from && time <= to),
  );
  return [shown, ...corrected];
}

export const earliest = (shown: number, history: History): number => Math.min(...possibleTimes(shown, history));
export const latest = (shown: number, history: History): number => Math.max(...possibleTimes(shown, history));

/** No client hears when a reaction's command is acknowledged. But a relay sends, and a row shows, only what is stored. */
function* proofsOfStorage(history: History): Iterable<[stream: string, version: number, at: number]> {
  for (const command of history.commands) {
    for (const { receipt, endedAt } of acknowledgements(command)) {
      yield [streamOf(command, receipt), receipt.version, endedAt];
    }
  }
  for (const { stream, version, sentAt } of history.records) yield [stream, version, latest(sentAt, history)];
  for (const saw of sightings(history)) if (saw.row) yield [streamBehind(saw), saw.row.version, saw.at];
}

/** The log by stream, in version order. */
export function datedStreams(history: History): Map<string, DatedEvent[]> {
  const proofs = indexBy(proofsOfStorage(history), ([stream, version]) => `${stream}@${version}`);
  const streams = new Map<string, DatedEvent[]>();
  for (const [stream, events] of indexBy(history.log, (event) => event.stream)) {
    // What proves a version proves those before it.
    let storedBy = Infinity;
    const dated = events.toReversed().map((event) => {
      for (const [, , at] of proofs.get(`${stream}@${event.version}`) ?? []) storedBy = Math.min(storedBy, at);
      return { ...event, notBefore: earliest(event.time, history), storedBy };
    });
    streams.set(stream, dated.reverse());
  }
  return streams;
}
