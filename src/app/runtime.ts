import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { Admission } from '../gateway/admission.js';
import { servePages } from '../gateway/pages.js';
import { SetupError } from '../errors.js';
import { forgottenVersion, shapeOf } from '../domain/projection-shape.js';
import { once, pause } from '../concurrency/retry.js';
import { unversionedChanges } from '../projector/rebuilding/control.js';
import { LiveRows } from '../queries/live-rows.js';
import { Feed } from '../rows/feed.js';
import { Engine, type EngineOptions } from './engine.js';
import { createGateways, authPolicyOf } from './gateways.js';
import { addGauges } from './gauges.js';
import { probes } from './probes.js';
import { parseRoles } from './role-names.js';
import { startWorkers } from './roles.js';

/** Start-up waits this long for MongoDB, so that the first responses know how fresh they are. */
const FIRST_LOAD_MS = 3000;
export const DRAIN_MS = 15_000;

const CONSOLE = new URL('../../dist/console/', import.meta.url);

export interface AppOptions extends Omit<EngineOptions, 'deploys'> {
  /** All of them if omitted. */
  readonly roles?: readonly string[];
  /**
   * Serves this machine only, treats a caller with no JWT as an admin, shows unexpected errors, and rebuilds a
   * projection whose row or lists have changed.
   */
  readonly development?: boolean;
}

/** The roles of one process, with no HTTP server of their own. */
export interface Runtime {
  readonly engine: Engine;
  readonly rows: LiveRows;
  readonly serves: boolean;
  /** Both return false, having done nothing, for a path that is not Tidemark's. */
  handle(request: IncomingMessage, response: ServerResponse): boolean;
  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): boolean;
  /** Closes the WebSockets, with a code that makes clients reconnect. */
  closeSockets(): void;
  /** Lets the operations under way finish, since they may be waiting for the other roles, and then stops those. */
  stop(): Promise<void>;
}

/**
 * Throws if anything stored is of a newer format, or a projection has changed with no new version. A server that is
 * away is no reason not to start.
 */
async function checkStored({ logs, builders, board }: Engine, development: boolean): Promise<void> {
  const reads = [
    ...[...logs.values()].map((log) => log.open()),
    ...builders.map(async ({ model }) => {
      const control = await board.readControl(model.name);
      const changes = unversionedChanges(control, { version: model.version, shape: shapeOf(model) });
      if (changes.length > 0 && !development) throw new SetupError(forgottenVersion(model, changes));
    }),
  ];
  const check = (error: unknown): void => {
    if (error instanceof SetupError) throw error;
  };
  await Promise.all(reads.map((read) => read.catch(check)));
}

/** It fails on a mistake in the modules or settings, but not on a server that is away. */
export async function startRuntime({ development = false, ...options }: AppOptions): Promise<Runtime> {
  const roles = parseRoles(options.roles);
  const engine = new Engine({ ...options, deploys: true });
  const { settings, builders, modules } = engine;
  engine.postgres.checkSettings();
  const serves = roles.has('gateway');
  const authPolicy = authPolicyOf(engine, development);
  const feed = new Feed(engine.board, engine.logger.child({ role: 'feed' }));
  const rows = new LiveRows(
    feed,
    builders.map(({ model }) => model),
    settings.readsOnSecondaries,
  );
  const limits = development ? { ...settings.admission, perCaller: 0 } : settings.admission;
  const admission = new Admission(limits, () => rows.waits.places.used);
  const gateways = serves ? createGateways(engine, rows, authPolicy, admission) : [];
  const pages = servePages(
    serves
      ? (Object.assign({ '/console': CONSOLE }, ...modules.map((module) => module.pages)) as Record<string, URL>)
      : {},
  );
  const probe = probes(engine, feed, authPolicy, serves);
  addGauges(engine, rows, admission);

  await Promise.all(gateways.map((gateway) => gateway.start()));
  const workers = startWorkers(engine, feed, roles, development);
  const runtime: Runtime = {
    engine,
    rows,
    serves,
    handle: (request, response) =>
      gateways.some((gateway) => gateway.handle(request, response)) ||
      probe(request, response) ||
      pages(request, response),
    upgrade: (request, stream, head) => gateways.some((gateway) => gateway.upgrade(request, stream, head)),
    closeSockets: () => gateways.forEach((gateway) => gateway.closeSockets()),
    stop: once(async () => {
      runtime.closeSockets();
      for (const deadline = performance.now() + DRAIN_MS; admission.requests > 0 && performance.now() < deadline;)
        await pause(20);
      await Promise.all(gateways.map((gateway) => gateway.stop()));
      await workers.stop();
      await engine.close();
    }),
  };

  const waited = new AbortController();
  const checked = checkStored(engine, development);
  try {
    await Promise.race([Promise.all([workers.started, checked]), pause(FIRST_LOAD_MS, waited.signal)]);
    // If the answer comes later, the process runs on, and whatever touches that data fails with the same message.
    checked.catch((error: unknown) => engine.logger.fatal({ err: error }, 'Stored data cannot be read'));
    return runtime;
  } catch (error) {
    await runtime.stop();
    throw error;
  } finally {
    waited.abort();
  }
}
