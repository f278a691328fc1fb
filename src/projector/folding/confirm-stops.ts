import type { Run } from '../../consumer/runs.js';
import { applyRuns, type ApplyOptions } from './apply-runs.js';
import type { Stop } from './fold-batch.js';

/**
 * Tries each stream that stopped at a record once more, from the log alone, and returns the stops that stand. A record
 * may be damaged or made up, and a stream that was parked at an event which the log lacks could never be redriven.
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
