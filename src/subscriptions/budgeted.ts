import type { ResponseBudget } from '../limits/response-budget.js';
import type { LiveGeneration, LiveRows } from '../queries/live-rows.js';
import type { RowDocument } from '../rows/documents.js';
import type { Interest } from './row-changes.js';

export interface BudgetedInterest extends Omit<Interest, 'read' | 'release'> {
  read(live: LiveGeneration, ids: readonly string[], budget: ResponseBudget): Promise<Iterable<RowDocument>>;
}

/**
 * The rows that a subscription reads stay in memory until they are sent, and a slow subscriber can make that long. So
 * each read gets a response budget, which is given back only once the subscriber has taken everything, or has left.
 */
export function budgeted(rows: LiveRows, interest: BudgetedInterest, caller: string): Interest {
  const unsent: ResponseBudget[] = [];
  return {
    ...interest,
    async read(live, ids) {
      const budget = rows.budgetFor(caller);
      try {
        return await interest.read(live, ids, budget);
      } finally {
        if (budget.isLarge) unsent.push(budget);
        else budget.close();
      }
    },
    release() {
      while (unsent.length > 0) unsent.pop()!.close();
    },
  };
}
