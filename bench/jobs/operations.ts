import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSchema, OperationTypeNode } from 'graphql';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { startStandIns } from '../../dist/local-servers/stand-in.js';
import config from '../../tidemark.config.js';
import { startBankServers } from '../contenders/postgres/servers.js';
import { rolesWithout, tidemark } from '../contenders/tidemark.js';
import type { Figure, Job } from '../harness/job.js';
import { ROOT } from '../harness/paths.js';
import { stopwatch } from '../harness/stopwatch.js';
import { adminBearer } from '../load/callers.js';
import { withClient } from '../load/client.js';
import { OPERATIONS, type Call } from '../width/operations.js';

const schema = buildSchema(readFileSync(join(ROOT, 'schema/schema.graphql'), 'utf8'));
const TYPES = new Map(
  Object.values(OperationTypeNode).flatMap((type) =>
    Object.keys(schema.getRootType(type)!.getFields()).map((name) => [name, type] as const),
  ),
);
const nameOf = (field: string): string => /^\w+/.exec(field)![0];

/** Every root field of every module, one request at a time. A subscription is timed to its first message. */
export default (async (bench) => {
  const { namespace, env } = await startBankServers(bench);
  const standIns = await startStandIns(config.modules, {});
  bench.defer(() => standIns.close());
  const program = (modules: readonly string[], roles: readonly string[]): ReturnType<typeof tidemark> =>
    tidemark({ modules, roles, env: { ...env, ...standIns.settings } });
  // No saga runs, which would use the CPU behind the requests, and end orders before they can be cancelled.
  const reactor = { ...program(['shipping', 'text'], ['reactor']), isReady: () => Promise.resolve(true) };
  const names = config.modules.map(({ name }) => name);
  const authorization = await adminBearer(namespace.env);

  const measure = (url: string): Promise<Figure[]> =>
    withClient(url, async (send) => {
      const socket = { url: `${url.replace('http', 'ws')}/graphql`, webSocketImpl: WebSocket };
      const client = createClient({ ...socket, connectionParams: { authorization }, lazy: false, retryAttempts: 0 });
      const call: Call = async (field) => {
        const type = TYPES.get(nameOf(field));
        const query = `${type} { field: ${field} }`;
        if (type !== OperationTypeNode.SUBSCRIPTION) {
          const body = JSON.stringify({ query });
          return JSON.parse(await send({ authorization, body, expected: ['"caughtUp":true'] })).data.field;
        }
        for await (const { data, errors } of client.iterate({ query })) {
          if (errors || !data?.field) throw new Error(`${nameOf(field)} gave ${JSON.stringify(errors ?? data)}`);
          return data;
        }
      };
      const figures: Figure[] = [];
      for (const operation of OPERATIONS) {
        const [size, of] = operation.large;
        const byField = await bench.rounds({ small: 1, [`${size} ${of}`]: size }, async (count) => {
          const times: Record<string, number> = {};
          for (const field of await operation.prepare(count, call)) {
            const elapsed = stopwatch();
            await call(field);
            times[nameOf(field)] = 1000 * elapsed();
          }
          return times;
        });
        figures.push(
          ...Object.entries(byField).map(([title, samples]) => ({ title, unit: 'ms', samples, targets: [] })),
        );
      }
      await client.dispose();
      return figures;
    });

  const figures = await bench.fresh(reactor, namespace, () =>
    bench.fresh(program(names, rolesWithout('reactor')), namespace, ({ url }) => measure(url)),
  );
  const missed = [...TYPES.keys()].filter((name) => !figures.some(({ title }) => title === name));
  if (missed.length > 0) throw new Error(`Add these fields to width/operations.ts: ${missed.join(', ')}.`);
  return figures;
}) satisfies Job;
