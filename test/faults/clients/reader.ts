import type { Projection } from '../check/history.js';
import type { Random } from '../random.js';
import type { Gateways } from './gateways.js';
import type { Acknowledged, Ledger } from './ledger.js';
import { rowIn, rowOperation } from './operations.js';

const RECENT = 400;
const MAX_TOKENS = 20;

function chooseRow(recent: Acknowledged[], random: Random): [Projection, string, Acknowledged[]] {
  // The newest write is the likeliest to be missing from a row; an older one is what `asOf` vouches for.
  const write = random.chance(50) ? recent.at(-1)! : random.pick(recent);
  const { intent } = write.command;
  if (intent.name !== 'placeOrder' || random.chance(50)) {
    return ['productId' in intent ? 'products' : 'orders', write.streamId, [write]];
  }
  const orders = recent.filter(({ command: other }) => {
    return other.intent.name === 'placeOrder' && other.intent.customerId === intent.customerId;
  });
  return ['customers', intent.customerId, orders.slice(-MAX_TOKENS)];
}

/** Reads a row that was lately written: with no token, with tokens and a short wait, or with the default wait. */
export async function readOnce(gateways: Gateways, ledger: Ledger, random: Random): Promise<void> {
  const [projection, id, writes] = chooseRow(ledger.acknowledged.slice(-RECENT), random);
  const presented = random.chance(50) ? writes : [];
  const headers: Record<string, string> = {};
  if (presented.length > 0) {
    headers['tidemark-after'] = presented.map(({ token }) => token).join(',');
    if (random.chance(95)) headers['tidemark-wait'] = String(random.pick([0, 50, 300]));
  }
  const gateway = gateways.any(random);
  const posted = gateways.post(gateway, rowOperation('query', projection), { id }, headers);
  const { startedAt, endedAt, failure, data, freshness } = await ledger.track('requests', posted);
  const hasRow = failure === undefined || (failure === 'STALE_READ' && data);
  const saw = hasRow ? { projection, id, row: rowIn(data), freshness: freshness!, at: endedAt } : undefined;
  ledger.reads.push({ gateway, startedAt, endedAt, failure, after: presented.map(({ command }) => command.id), saw });
}
