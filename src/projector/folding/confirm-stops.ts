import type { Run } from '../../consumer/runs.js';
import { applyRuns, type ApplyOptions } from './apply-runs.js';
import type { Stop } from './fold-batch.js';

/**
 * A Kafka record may be damaged or forged, and a stream parked at an event that the log lacks could never be redriven.
 * So each stream that stopped at a record is tried once more from the log alone. Returns the stops that remain.
 */
export async function confirmStops(
  options: ApplyOptions,
  runs: readonly Run[],
  stops: Map<string, Stop>,
): Promise<Map<string, Stop>> {
  const doubted = runs.filter(({ stream, events }) => {
    const event = stops.get(stream)?.event;
    return event !== undefined && events.get(event.version) === event;
  });
  if (doubted.length === 0) return stops;

  const fromLog = doubted.map((run): Run => ({ ...run, events: new Map() }));
  const confirmed = await applyRuns(options, fromLog);
  for (const [index, { stream, through, filled }] of fromLog.entries()) {
    Object.assign(doubted[index]!, { through, filled });
    stops.delete(stream);
  }
  return new Map([...stops, ...confirmed]);
}
