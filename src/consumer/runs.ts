import type { RawEvent } from '../model/events.js';
import { streamName } from '../model/names.js';
import type { Range, Replay } from '../outbox/replay.js';

/** How many events one round of gap filling reads, over all its streams. */
const FILL_EVENTS = 10_000;

/** One stream's events within a batch. */
export interface Run {
  readonly stream: string;
  /** By version. They may have come repeated, out of order and with gaps. */
  readonly events: Map<number, RawEvent>;
  /** The version to reach. It is lowered to the stream's head once the log turns out to end before it. */
  through: number;
  /** True once the log has been needed, as it is for a stream that was parked. */
  filled: boolean;
}

export function runsOf(events: readonly RawEvent[]): Run[] {
  const runs = new Map<string, Run>();
  for (const event of events) {
    const stream = streamName(event.aggregate, event.streamId);
    const run = runs.get(stream) ?? { stream, events: new Map(), through: 0, filled: false };
    runs.set(stream, run);
    run.events.set(event.version, event);
    run.through = Math.max(run.through, event.version);
  }
  return [...runs.values()];
}

/** A run that takes a stream to its head, from the log alone. */
export function runToHead(stream: string): Run {
  return { stream, events: new Map(), through: Infinity, filled: true };
}

/**
 * Returns the events that follow each stream's checkpoint, in order and with no gap. Repeats are dropped, and missing
 * events are read from the log. A long gap is filled in part, so the caller asks again until it reaches `through`.
 */
export async function nextEvents(
  replay: Replay,
  runs: readonly Run[],
  checkpointOf: (run: Run) => number,
): Promise<Map<string, RawEvent[]>> {
  const next = new Map<string, RawEvent[]>();
  const gaps: { run: Run; after: number }[] = [];
  for (const run of runs) {
    const events: RawEvent[] = [];
    let after = checkpointOf(run);
    for (; after < run.through && run.events.has(after + 1); after++) events.push(run.events.get(after + 1)!);
    next.set(run.stream, events);
    if (after < run.through) gaps.push({ run, after });
  }
  if (gaps.length === 0) return next;

  const share = Math.ceil(FILL_EVENTS / gaps.length);
  const ranges = gaps.map(({ run, after }): Range => ({
    stream: run.stream,
    after,
    through: Math.min(run.through, after + share),
  }));
  for await (const [stream, events] of replay(ranges)) next.get(stream)!.push(...events);
  gaps.forEach(({ run, after }, index) => {
    const reached = next.get(run.stream)!.at(-1)?.version ?? after;
    run.filled = true;
    if (reached < ranges[index]!.through) run.through = reached;
  });
  return next;
}

/** The events that turned out to lie beyond their stream's head, each with the cause for its dead letter. */
export function beyondTheLog(runs: readonly Run[]): Map<RawEvent, unknown> {
  const events = runs.flatMap(({ filled, events, through }) =>
    filled ? [...events.values()].filter(({ version }) => version > through) : [],
  );
  return new Map(events.map((event) => [event, new Error(`The log has no version ${event.version} of this stream.`)]));
}
