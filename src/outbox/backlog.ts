import { splitStreamName } from '../model/names.js';
import { withScope } from '../concurrency/retry.js';
import { followChanges, type ResumeToken } from '../mongo/changes.js';
import { isHistoryLost } from '../mongo/failures.js';
import { LOG, type Log } from './log.js';
import { relayLease } from './relay.js';

/** Counting stops here, so that asking stays cheap when the backlog is huge. */
export const MAX_COUNTED_BACKLOG = 1_000_000;

interface Change {
  readonly wallTime: Date;
  readonly stream?: string;
  readonly events?: number;
}

// No change is filtered out, so that the relay's heartbeats show when the count has reached the present.
const SIZES = [
  {
    $project: {
      wallTime: 1,
      stream: { $cond: [{ $eq: ['$ns.coll', LOG] }, '$fullDocument.stream', '$$REMOVE'] },
      events: { $subtract: [{ $add: ['$fullDocument.last', 1] }, '$fullDocument.first'] },
    },
  },
];

function countAfter(log: Log, resumeToken: ResumeToken): Promise<Map<string, number>> {
  return withScope(new AbortController().signal, async (signal) => {
    const counts = new Map<string, number>();
    const started = (await log.database.cluster.clock.known()).earliest();
    let [total, batches] = [0, 0];
    for await (const { changes } of followChanges<Change>(log.database, SIZES, resumeToken, signal)) {
      for (const { stream, events = 0 } of changes) {
        if (stream === undefined) continue;
        const { aggregate } = splitStreamName(stream);
        counts.set(aggregate, (counts.get(aggregate) ?? 0) + events);
        total += events;
      }
      const caughtUp = changes.length === 0 ? batches > 0 : changes.at(-1)!.wallTime.getTime() > started;
      if (caughtUp || total >= MAX_COUNTED_BACKLOG) break;
      batches++;
    }
    return counts;
  });
}

/** A relay with no usable resume token publishes the whole log, so all of it counts. */
async function countAll(log: Log): Promise<Map<string, number>> {
  const { documents } = await log.open();
  const sums = documents.aggregate<{ _id: string; events: number }>([
    { $limit: MAX_COUNTED_BACKLOG },
    {
      $group: {
        _id: { $first: { $split: ['$stream', '/'] } },
        events: { $sum: { $subtract: [{ $add: ['$last', 1] }, '$first'] } },
      },
    },
  ]);
  return new Map((await sums.toArray()).map(({ _id, events }) => [_id, events]));
}

/**
 * Counts, by aggregate, the events stored after the relay's saved resume token. That trails a running relay by under
 * half a second.
 */
export async function backlogOf(log: Log): Promise<Map<string, number>> {
  const { place: resumeToken } = await relayLease(log).read();
  if (!resumeToken) return countAll(log);
  return countAfter(log, resumeToken).catch((error: unknown) => {
    if (isHistoryLost(error)) return countAll(log);
    throw error;
  });
}
