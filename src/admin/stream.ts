import { badInput } from '../errors.js';
import { streamName } from '../model/names.js';
import { replayFrom } from '../outbox/replay.js';
import { targetOf } from '../projector/builder.js';
import { FIRST_GENERATION } from '../rows/generation.js';
import { checkpointKeyOf } from '../rows/documents.js';
import type { EventReport, StreamReport, StreamRowReport } from './reports.js';
import type { System } from './system.js';

/** A stream's events above version `after`, and how far behind its head each projection is. Null if it has none. */
export async function inspectStream(
  system: System,
  { aggregate, id, after, first }: { aggregate: string; id: string; after: number; first: number },
): Promise<StreamReport | null> {
  if (after < 0) throw badInput('after', 'expected 0 or more');
  const stream = streamName(aggregate, id);
  const log = system.logOf(aggregate);
  // Read the checkpoints first, so that none is ahead of the head.
  const checkpoints: Omit<StreamRowReport, 'behind'>[] = [];
  for (const { model } of system.builders.filter((builder) => builder.aggregates.includes(aggregate))) {
    const { store, parking } = targetOf(
      system,
      model,
      (await system.board.readControl(model.name))?.live ?? FIRST_GENERATION,
    );
    const key = checkpointKeyOf(model, stream);
    const version = (await store.readVersions([key])).get(key)?.version ?? 0;
    checkpoints.push({
      projection: model.name,
      version,
      parked: (await parking.due.find('stream', [stream])).has(stream),
    });
  }
  const head = await log.head(stream);
  if (head === 0) return null;

  const events: EventReport[] = [];
  for await (const [, page] of replayFrom(system.logOf)([{ stream, after, through: after + first }])) {
    events.push(...page.map((event) => ({ ...event, data: JSON.stringify(event.data) })));
  }
  return {
    head,
    events,
    projections: checkpoints.map((checkpoint) => ({ ...checkpoint, behind: head - checkpoint.version })),
  };
}
