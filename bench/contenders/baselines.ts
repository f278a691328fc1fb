import type { Program, ReadModels } from '../harness/contender.js';
import { DATABASE } from './baseline/rows.js';

const ROWS: ReadModels = {
  database: DATABASE,
  orders: 'orders',
  customers: { collection: 'customers', orderCount: 'orderCount' },
};
const INLINE_ROWS: ReadModels = { database: DATABASE, orders: 'emt:order' };

/** Time for the drivers to replace connections that timed out while the process was frozen. */
const SETTLE_MS = 500;

/** A baseline listens only once all of it runs, so any answer will do. */
function baseline(file: string, env: NodeJS.ProcessEnv = {}, readModels = ROWS): Program {
  return {
    args: ['--import', 'tsx', `bench/contenders/${file}`],
    env,
    isReady: (url, since) => fetch(url, { method: 'HEAD' }).then(() => Date.now() - since > SETTLE_MS),
    readModels: () => Promise.resolve(readModels),
  };
}

export const textbook = baseline('textbook/main.ts', { POLL_MS: '500' });
export const eagerTextbook = baseline('textbook/main.ts', { POLL_MS: '10' });
export const limit = baseline('limit/main.ts');
export const mercurius = baseline('peers/mercurius.ts');
export const graphqlWs = baseline('peers/graphql-ws.ts');
export const emmett = baseline('peers/emmett.ts', { COMMANDS_A_TURN: '1' }, INLINE_ROWS);
export const batchingEmmett = baseline('peers/emmett.ts', { COMMANDS_A_TURN: '1000' }, INLINE_ROWS);
