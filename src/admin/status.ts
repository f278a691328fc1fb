import { catchUpLease } from '../consumer/catch-up.js';
import { backlogOf } from '../outbox/backlog.js';
import type { Builder } from '../projector/builder.js';
import { findingsIn } from '../projector/reconciling/findings.js';
import { consumerOf } from '../projector/folding/parking.js';
import { reconcilerLease } from '../projector/reconciling/reconciler.js';
import { blockingStream } from '../projector/rebuilding/switch-over.js';
import { generationName, FIRST_GENERATION, type Control } from '../rows/generation.js';
import { countDeadLetters } from './dead-letters.js';
import type { ProjectionReport, RebuildReport, StatusReport } from './reports.js';
import type { System } from './system.js';

const FINDINGS_SHOWN = 20;

type Backlogs = ReadonlyMap<string, ReadonlyMap<string, number> | null>;

function sum(numbers: Iterable<number>): number {
  return [...numbers].reduce((total, number) => total + number, 0);
}

/** Status is wanted most when something is down, so a figure that cannot be had is null and the rest is still shown. */
function orNull<Value>({ logger }: System, figure: Promise<Value>): Promise<Value | null> {
  return figure.catch((error: unknown) => {
    logger.warn({ err: error }, 'A figure is missing from the status');
    return null;
  });
}

async function lagInKafka({ brokers }: System, builder: Builder, group: string): Promise<number> {
  const lags = builder.sources.map(async ({ topic }) => {
    const committed = await brokers.committed(group, topic);
    const offsetRanges = await brokers.offsetRanges(topic);
    return sum(
      offsetRanges.map(({ low, high }, partition) => Math.max(0, high - Math.max(low, committed[partition] ?? 0))),
    );
  });
  return sum(await Promise.all(lags));
}

export async function rebuildReport(
  { board }: System,
  name: string,
  control: Control | undefined,
): Promise<RebuildReport | null> {
  if (!control?.next) return null;
  const { generation, version } = control.next;
  const { readings = [] } = await catchUpLease(board.database, consumerOf(generationName(name, generation))).read();
  return {
    generation,
    version,
    done: sum(readings.map(({ entries }) => entries)),
    total: sum(readings.map(({ entries, size, done }) => (done ? entries : Math.max(entries, size)))),
    blockedBy: (await blockingStream(board, name, control)) ?? null,
  };
}

async function projectionReport(system: System, builder: Builder, backlogs: Backlogs): Promise<ProjectionReport> {
  const { board, logOf } = system;
  const { name } = builder.model;
  const control = await board.readControl(name);
  const liveName = generationName(name, (control?.live ?? FIRST_GENERATION).generation);
  const inKafka = await orNull(system, lagInKafka(system, builder, consumerOf(liveName)));
  const outboxes = builder.aggregates.map((aggregate) => ({
    aggregate,
    backlog: backlogs.get(logOf(aggregate).database.name),
  }));
  const known = inKafka !== null && outboxes.every(({ backlog }) => backlog !== null);
  const findings = await findingsIn(board.database)();
  const shown = await findings.find({ copy: liveName }, { sort: { key: 1 }, limit: FINDINGS_SHOWN }).toArray();
  const { asOf, parked } = board.view.progress(liveName);
  return {
    name,
    version: control?.live.version ?? null,
    generation: control?.live.generation ?? null,
    asOf: asOf === null ? null : new Date(asOf).toISOString(),
    lagMs: board.view.lagOf(asOf),
    lagEvents: known ? inKafka + sum(outboxes.map(({ aggregate, backlog }) => backlog?.get(aggregate) ?? 0)) : null,
    parked,
    drift: await findings.countDocuments({ copy: liveName }),
    findings: shown.map(({ key, kind, fields }) => ({ projection: name, row: key, kind, fields, repaired: false })),
    reconciledAt: (await reconcilerLease(board.database, name).read()).finishedAt?.toISOString() ?? null,
    rebuild: await rebuildReport(system, name, control),
  };
}

export async function status(system: System): Promise<StatusReport> {
  const followed = system.builders.flatMap(({ aggregates }) => aggregates.map(system.logOf));
  const counting = [...new Set([...system.logs.values(), ...followed])].map(async (log) => {
    return [log.database.name, await orNull(system, backlogOf(log))] as const;
  });
  const backlogs: Backlogs = new Map(await Promise.all(counting));
  return {
    projections: await Promise.all(system.builders.map((builder) => projectionReport(system, builder, backlogs))),
    outboxes: [...system.logs].map(([module, log]) => {
      const backlog = backlogs.get(log.database.name);
      return { module, backlog: backlog ? sum(backlog.values()) : null };
    }),
    deadLetters: await orNull(system, countDeadLetters(system)),
  };
}
