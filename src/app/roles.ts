import { setMaxListeners } from 'node:events';
import { runRelay } from '../outbox/relay.js';
import { runCaptureRelay } from '../postgres/capture/capture-relay.js';
import { aggregateOf } from '../postgres/tables/source.js';
import type { Builder } from '../projector/builder.js';
import { superviseProjection } from '../projector/supervisor.js';
import { createReconciler } from '../projector/reconciling/reconciler.js';
import type { Feed } from '../rows/feed.js';
import type { Engine } from './engine.js';
import { readModuleSettings } from './module-settings.js';
import { watermarkPublishersOf, noteDeployments, reactorsOf } from './reactors.js';
import type { Role } from './role-names.js';

type Work = (engine: Engine, signal: AbortSignal) => Promise<void>[];

/** The relays of the logs and PostgreSQL sources that hold any of these aggregates. */
export function relaysFor(engine: Engine, wanted: readonly string[], signal: AbortSignal): Promise<void>[] {
  const { modules, logs, brokers, board, logger, postgres } = engine;
  const ofSources = postgres.captures
    .filter(({ source }) => wanted.includes(aggregateOf(source)))
    .map((capture) => postgres.whenAddressed(signal, () => runCaptureRelay(engine, capture, signal)));
  const ofLogs = modules.flatMap((module) => {
    const aggregates = module.aggregates.map(({ name }) => name);
    if (!aggregates.some((name) => wanted.includes(name))) return [];
    return runRelay(
      {
        log: logs.get(module.name)!,
        brokers,
        aggregates,
        now: board.now,
        publishWatermark: board.publishWatermark,
        logger: logger.child({ role: 'relay', module: module.name }),
      },
      signal,
    );
  });
  return [...ofLogs, ...ofSources];
}

const relay: Work = (engine, signal) =>
  relaysFor(
    engine,
    engine.modules.flatMap(({ aggregates, tableProjections }) => [
      ...aggregates.map(({ name }) => name),
      ...tableProjections.flatMap(({ follows }) => follows),
    ]),
    signal,
  );

/** Work on a projection of tables waits until PostgreSQL has an address. */
function forEachBuilder(
  { builders, postgres }: Engine,
  signal: AbortSignal,
  work: (builder: Builder) => Promise<void>,
): Promise<void>[] {
  return builders.map((builder) =>
    postgres.builders.includes(builder) ? postgres.whenAddressed(signal, () => work(builder)) : work(builder),
  );
}

const projector =
  (development: boolean): Work =>
  (engine, signal) => [
    ...forEachBuilder(engine, signal, (builder) => superviseProjection(engine, builder, signal, development)),
    ...watermarkPublishersOf(engine, signal),
  ];

const reconciler: Work = (engine, signal) =>
  forEachBuilder(engine, signal, createReconciler(engine, engine.settings.reconciler, signal));

export interface Workers {
  /** Resolves once the board has been read and the reactions' starting points are stored. */
  readonly started: Promise<unknown>;
  /** Each role finishes its batch, commits its offsets and hands its leases on. */
  stop(): Promise<void>;
}

/** Starts the feed, and the roles that work in the background. They outlive any outage. */
export function startWorkers(engine: Engine, feed: Feed, roles: ReadonlySet<Role>, development = false): Workers {
  const settings = roles.has('reactor') ? readModuleSettings(engine.modules, engine.env) : {};
  const reactor: Work = (_, signal) => engine.modules.flatMap((module) => reactorsOf(engine, module, settings, signal));
  const [working, following] = [new AbortController(), new AbortController()];
  const { signal } = working;
  setMaxListeners(0, signal);
  const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
  const run = (role: Role, work: Work): Promise<void>[] =>
    roles.has(role) && !signal.aborted ? work(engine, signal) : [];

  const feeding = feed.run(following.signal);
  // A one-off CLI command has no roles, and does not count as a deployment.
  const noted = roles.size > 0 ? noteDeployments(engine, signal) : Promise.resolve();
  const loaded = Promise.race([feed.loaded, stopped]);
  const tasks = [
    noted,
    ...run('relay', relay),
    // These act on the board, so they wait until it has been read.
    loaded.then(() => Promise.all([...run('projector', projector(development)), ...run('reconciler', reconciler)])),
    // What one reaction publishes must come after the starting point of another that follows it.
    Promise.all([loaded, noted]).then(() => Promise.all(run('reactor', reactor))),
  ];
  return {
    started: Promise.all([feed.loaded, noted]),
    async stop(): Promise<void> {
      working.abort();
      await Promise.all(tasks);
      following.abort();
      await feeding;
    },
  };
}
