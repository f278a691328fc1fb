import { Counter, Gauge } from 'prom-client';
import { countDeadLetters } from '../admin/dead-letters.js';
import { groupReport } from '../admin/topics.js';
import type { Admission } from '../gateway/admission.js';
import { CHECKPOINT_GROUP } from '../kafka/transactor.js';
import { pause, withScope } from '../concurrency/retry.js';
import type { Cluster } from '../mongo/cluster.js';
import { pendingWrites } from '../outbox/backlog-guard.js';
import { findingsIn } from '../projector/reconciling/findings.js';
import type { LiveRows } from '../queries/live-rows.js';
import { generationName } from '../rows/generation.js';
import type { Engine } from './engine.js';

/** A scrape is answered in time also while a server is away. What could not be read by then is NaN. */
const READ_TIMEOUT_MS = 3000;
const OWN_GROUP = /^(projector|reactor|processor|responder)\./;

type Figure = number | Promise<number>;

function inTime<Value>(reading: Promise<Value> | Value, otherwise: Value): Promise<Value> {
  return withScope(new AbortController().signal, (signal) =>
    Promise.race([
      Promise.resolve(reading).catch(() => otherwise),
      pause(READ_TIMEOUT_MS, signal).then(() => otherwise),
    ]),
  );
}

/**
 * The metrics that are read when they are scraped. Labels name modules, projections, groups and sources, and no more.
 */
export function addGauges(engine: Engine, rows: LiveRows, admission: Admission): void {
  const { board, brokers, logs, postgres, settings } = engine;
  const registers = [engine.meters.registry];
  const findings = findingsIn(board.database);

  function single(name: string, help: string, read: () => Figure): void {
    new Gauge({
      name: `tidemark_${name}`,
      help,
      registers,
      async collect(): Promise<void> {
        this.set(await inTime(read(), NaN));
      },
    });
  }

  function labelled(
    name: string,
    help: string,
    label: string,
    read: () => [string, Figure][] | Promise<[string, Figure][]>,
  ): void {
    new Gauge({
      name: `tidemark_${name}`,
      help,
      labelNames: [label],
      registers,
      async collect(): Promise<void> {
        const figures = (await inTime(read(), [])).map(
          async ([value, figure]) => [value, await inTime(figure, NaN)] as const,
        );
        const values = await Promise.all(figures);
        this.reset();
        for (const [value, figure] of values) this.set({ [label]: value }, figure);
      },
    });
  }

  const perProjection = (name: string, help: string, read: (generation: string) => Figure): void =>
    labelled(`projection_${name}`, help, 'projection', () =>
      rows.models.map((model) => [model.name, read(generationName(model.name, rows.generationOf(model).generation))]),
    );

  const secondsSince = (time: number | null): number => (board.view.lagOf(time) ?? Infinity) / 1000;

  perProjection('lag_seconds', 'The age of asOf; +Inf while there is none.', (generation) =>
    secondsSince(board.view.progress(generation).asOf),
  );
  perProjection(
    'parked_streams',
    'Streams that wait behind an event.',
    (generation) => board.view.progress(generation).parked,
  );
  perProjection('drifted_rows', 'Rows that disagree with the log.', async (generation) =>
    (await findings()).countDocuments({ copy: generation }),
  );

  labelled('outbox_backlog', "Writes that have yet to reach Kafka, and up to a second's writes more.", 'module', () =>
    [...logs].map(([module, log]) => [module, pendingWrites(log, engine.relayedAt(log), settings.maxBacklog)]),
  );
  labelled('outbox_lag_seconds', "The age of the relay's newest watermark; +Inf before its first.", 'module', () =>
    [...logs].map(([module, log]) => [module, secondsSince(engine.relayedAt(log) || null)]),
  );
  labelled('consumer_lag', 'Records that a consumer group has yet to commit.', 'group', async () =>
    (await brokers.groups())
      .filter((group) => OWN_GROUP.test(group) && !group.endsWith(CHECKPOINT_GROUP))
      .map((group) => [group, groupReport(brokers, group).then(({ lag }) => lag)]),
  );
  labelled(
    'postgres_slot_retained_bytes',
    "The write-ahead log that a source's slot makes PostgreSQL keep; NaN with no slot.",
    'source',
    () =>
      postgres.captures.map((capture) => [
        capture.source.name,
        capture.slot().then((slot) => slot?.retainedBytes ?? NaN),
      ]),
  );

  const { writeCluster: write, readCluster: read } = engine;
  const clusters = Object.entries(read === write ? { write } : { write, read });
  const perCluster = (name: string, help: string, figureOf: (cluster: Cluster) => Figure): void =>
    labelled(name, help, 'cluster', () => clusters.map(([label, cluster]) => [label, figureOf(cluster)]));

  perCluster('mongodb_connections', "Open connections in the driver's pools.", ({ pool }) => pool.open);
  perCluster(
    'mongodb_connections_in_use',
    'Those that an operation or a change stream holds.',
    ({ pool }) => pool.inUse,
  );
  perCluster(
    'clock_skew_seconds',
    "How far this process's clock is ahead of the MongoDB primary's; negative if it is behind.",
    async ({ clock }) => (await clock.skewMs()) / 1000,
  );

  single('dead_letters', 'Parked streams, parked timers and unusable records.', () => countDeadLetters(engine));
  single('subscriptions', 'Open subscriptions.', () => admission.subscriptions);
  single('requests_under_way', 'Operations that have been taken on and not yet answered.', () => admission.requests);
  single('waiting_reads', 'Reads that wait for a write to be applied.', () => rows.waits.places.used);

  new Counter({
    name: 'tidemark_producer_failures_total',
    help: 'Sends to Kafka that failed.',
    registers,
    collect(): void {
      this.reset();
      this.inc(brokers.failedSends);
    },
  });
}
