import { bulkhead, type BulkheadPolicy } from 'cockatiel';
import type { ResponseBudget } from '../limits/response-budget.js';

const MAX_READS_PER_CALLER = 8;

/**
 * MongoDB sends up to 16 MiB of rows before any of them can be counted, and one operation can ask for hundreds of pages.
 * So a caller has only a few reads of its own under way at once, and those that wait are not read once their budget has run out.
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
