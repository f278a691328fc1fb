import { bulkhead, type BulkheadPolicy } from 'cockatiel';
import type { ResponseBudget } from '../limits/response-budget.js';

const MAX_READS_PER_CALLER = 8;

/**
 * Limits how many reads one caller has in flight. MongoDB sends up to 16 MiB of rows before any can be counted against
 * the response's budget, and one operation can ask for hundreds of pages. So further reads queue, and are not sent at
 * all once the budget has run out.
 */
export class ReadTurns {
  private readonly callers = new Map<string, { readonly turns: BulkheadPolicy; reads: number }>();

  async read<Result>(budget: ResponseBudget, read: () => Promise<Result>): Promise<Result> {
    const { caller } = budget;
    const own = this.callers.get(caller) ?? { turns: bulkhead(MAX_READS_PER_CALLER, Infinity), reads: 0 };
    if (own.reads++ === 0) this.callers.set(caller, own);
    try {
      return await own.turns.execute(() => {
        budget.spend('rowBytes', 0);
        return read();
      });
    } finally {
      if (--own.reads === 0) this.callers.delete(caller);
    }
  }
}
