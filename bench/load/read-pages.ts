import { sampleOrder } from '../data/orders.js';
import { operatorBearers } from './callers.js';
import { operation, withClient, type Request, type Send } from './client.js';
import { ORDER_FIELDS } from './order-requests.js';
import { closedLoop, type Pressure } from './pacing.js';
import { defineWorkload } from './workload.js';

const PAGE_SIZE = 50;
const MAX_PAGES = 100;

const readPage = operation(`query ReadPage($first: Int, $after: String) {
  orders(first: $first, after: $after) {
    nodes { ${ORDER_FIELDS} customer { id orderCount totalSpent } }
    pageInfo { hasNextPage endCursor }
  }
}`);

interface Options extends Pressure {
  readonly url: string;
  readonly orders: number;
}

/** Cursors are each contender's own, so the requests come from a walk down its list, which checks every row. */
async function walk(send: Send, orders: number): Promise<Request[]> {
  const operator = await operatorBearers();
  const requests: Request[] = [];
  let after: string | undefined;
  for (let newest = orders - 1; newest >= PAGE_SIZE && requests.length < MAX_PAGES; newest -= PAGE_SIZE) {
    const expected = Array.from({ length: PAGE_SIZE }, (_, index) => sampleOrder(newest - index)).flatMap(
      ({ id, customerId }) => [`"id":"${id}"`, `"customer":{"id":"${customerId}"`],
    );
    const authorization = operator(requests.length);
    const request = { authorization, body: Buffer.from(readPage({ first: PAGE_SIZE, after })), expected };
    after = /"endCursor":"([^"]+)"/.exec(await send(request))![1];
    requests.push({ ...request, expected: [...expected.slice(0, 2), ...expected.slice(-2)] });
  }
  return requests;
}

const walked = new Map<string, Request[]>();

export async function pageRequests(send: Send, url: string, orders: number): Promise<Request[]> {
  if (!walked.has(url)) walked.set(url, await walk(send, orders));
  return walked.get(url)!;
}

/** The result is pages a second. */
export default defineWorkload(import.meta.url, ({ url, orders, ...pressure }: Options) =>
  withClient(url, async (send) => {
    const requests = await pageRequests(send, url, orders);
    const { count, seconds } = await closedLoop(pressure, (index) => send(requests[index % requests.length]!));
    return count / seconds;
  }),
);
