import { ROLES } from '../../dist/app/role-names.js';
import { selectModules } from '../../dist/model/config.js';
import { consumerName } from '../../dist/model/topology.js';
import { BoardStore } from '../../dist/rows/board-store.js';
import { collectionsOf } from '../../dist/rows/row-store.js';
import config from '../../tidemark.config.js';
import type { Program } from '../harness/contender.js';
import type { Namespace } from '../harness/namespace.js';
import { adminBearer } from '../load/callers.js';
import { withClient } from '../load/client.js';

const READ_DATABASE = 'tidemark_read';
export const ORDERS_DATABASE = 'tidemark_write_orders';

/** With no inventory module nothing answers an order, so the usual five minutes would fail them all in a long job. */
const ORDER_STEP_DEADLINE_MS = String(24 * 60 * 60_000);

export function rolesWithout(...leftOut: readonly string[]): string[] {
  return ROLES.filter((role) => !leftOut.includes(role));
}

/** For the jobs that measure the projector by itself. */
export const PROJECTING = rolesWithout('reactor', 'reconciler');

export interface TidemarkOptions {
  readonly modules?: readonly string[];
  /** All five if omitted. They must include the gateway, the relay and the projector, since readiness is read from `asOf`. */
  readonly roles?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** The folder of a built checkout; this one if omitted. */
  readonly checkout?: string;
}

export async function liveGeneration({ cluster }: Namespace, projection: string): Promise<number> {
  return (await new BoardStore(cluster.database(READ_DATABASE)).readControl(projection))!.live.generation;
}

async function rowsOf(namespace: Namespace, projection: string): Promise<string> {
  return collectionsOf(projection, await liveGeneration(namespace, projection)).rows;
}

async function asOf(url: string, { env }: Namespace): Promise<number> {
  const request = { authorization: await adminBearer(env), body: '{"query":"{__typename}"}', expected: [] };
  const answer = await withClient(url, (send) => send(request));
  return Date.parse(/"asOf":"([^"]+)"/.exec(answer)?.[1] ?? '');
}

/** `asOf` says nothing of reactions, which lose their place in their groups while the process is frozen. */
async function reactionsHaveJoined({ brokers }: Namespace, modules: readonly string[]): Promise<boolean> {
  const ids = selectModules(config, modules)
    .flatMap(({ reactions }) => reactions)
    .map(({ name }) => brokers.prefix + consumerName({ kind: 'reactor', name }));
  const { groups } = await brokers.withAdmin((admin) => admin.describeGroups(ids));
  return groups.every(({ state }) => state === 'Stable');
}

export function tidemark({ modules = ['orders'], roles = ROLES, env, checkout }: TidemarkOptions = {}): Program {
  const reacts = roles.includes('reactor');
  return {
    args: ['bin/tidemark.js', 'start', '--modules', modules.join(), '--roles', roles.join()],
    cwd: checkout,
    env: { ORDER_STEP_DEADLINE_MS, ...env },
    isReady: async (url, since, namespace) =>
      (await asOf(url, namespace)) > since && (!reacts || reactionsHaveJoined(namespace, modules)),
    readModels: async (namespace) => ({
      database: READ_DATABASE,
      orders: await rowsOf(namespace, 'orders'),
      customers: { collection: await rowsOf(namespace, 'customers'), orderCount: 'data.orderCount' },
    }),
    timers: reacts ? { database: ORDERS_DATABASE, collection: 'due' } : undefined,
  };
}
