import type { ResponseBudget } from '../limits/response-budget.js';
import { batched } from '../mongo/batcher.js';
import { decode } from '../mongo/find-all.js';
import { withReadDeadline } from '../mongo/read-deadline.js';
import type { RowDocument } from '../rows/documents.js';
import { isScalar } from '../rows/cursor.js';
import type { ReadTurns } from './read-turns.js';

/** Reads rows by id, and spends their bytes from the budget. */
export type LoadRows = (ids: readonly string[], budget?: ResponseBudget) => Promise<ReadonlyMap<string, RowDocument>>;

/** Hands each row with one of these ids to `take`, in BSON, until that returns false. */
type Scan = (ids: readonly string[], take: (bytes: Uint8Array) => boolean) => Promise<void>;

interface Request {
  readonly ids: readonly string[];
  readonly budget: ResponseBudget | undefined;
  readonly found: Map<string, RowDocument>;
  failure: Error | undefined;
}

/** The requests that still lack each row. */
function wanted(requests: readonly Request[]): Map<string, Request[]> {
  const byId = new Map<string, Request[]>();
  for (const request of requests) {
    for (const id of request.ids) {
      if (request.found.has(id)) continue;
      if (!byId.get(id)?.push(request)) byId.set(id, [request]);
    }
  }
  return byId;
}

/** A resolver gets a shallow copy of a row, so a flat one can be shared. */
function isFlat({ data }: RowDocument): boolean {
  return Object.values(data ?? {}).every(isScalar);
}

/**
 * Runs one scan for these requests. Returns false if it stopped early because a request's budget ran out. Each request
 * gets its own copy of a nested row, since resolvers may change it.
 */
async function serve(scan: Scan, requests: readonly Request[]): Promise<boolean> {
  const byId = wanted(requests);
  let isWhole = true;
  if (byId.size === 0) return true;
  await scan([...byId.keys()], (bytes) => {
    const document = decode<RowDocument>(bytes);
    const takers = byId.get(document._id) ?? [];
    const isShared = takers.length > 1 && isFlat(document);
    for (const request of takers) {
      try {
        request.budget?.spend('rowBytes', bytes.length);
        request.found.set(document._id, isShared || request === takers[0] ? document : decode(bytes));
      } catch (error) {
        request.failure = error as Error;
        isWhole = false;
      }
    }
    byId.delete(document._id);
    return isWhole;
  });
  return isWhole;
}

/**
 * Concurrent requests share one read, and one of them may have asked for more rows than fit in memory. So each row is
 * charged to its request's budget as it arrives. When a budget runs out, the read stops and starts again without that
 * caller. The caller's other requests are then read separately, where they delay nobody else.
 */
export function rowBatches(scan: Scan, turns: ReadTurns): LoadRows {
  const together = batched(async (all: Request[]) => {
    let requests = all;
    while (!(await serve(scan, requests))) {
      const greedy = new Set(requests.filter(({ failure }) => failure).map(({ budget }) => budget?.caller));
      requests = requests.filter(({ budget }) => !greedy.has(budget?.caller));
    }
    const served = requests === all ? undefined : new Set(requests);
    return all.map((request) => served?.has(request) ?? true);
  });
  return async (ids, budget) => {
    const request: Request = { ids, budget, found: new Map(), failure: undefined };
    const isServed = await withReadDeadline(together(request));
    if (!isServed && !request.failure) await withReadDeadline(turns.read(budget!, () => serve(scan, [request])));
    if (request.failure) throw request.failure;
    return request.found;
  };
}
