import type { ResponseBudget } from '../limits/response-budget.js';
import type { LiveGeneration, LiveRows } from '../queries/live-rows.js';
import type { RowDocument } from '../rows/documents.js';
import { RowChanges, type Interest, type RowChange } from './row-changes.js';

export interface BudgetedInterest extends Omit<Interest, 'read'> {
  read(live: LiveGeneration, ids: readonly string[], budget: ResponseBudget): Promise<Iterable<RowDocument>>;
}

/**
 * The rows that a subscription reads stay in memory until they are sent, and a slow subscriber can make that long. So
 * each read gets a response budget, which is released only once the subscriber has taken everything and waits for more.
 */
export class BudgetedChanges implements AsyncIterableIterator<RowChange> {
  private readonly changes: RowChanges;
  private readonly unsent: ResponseBudget[] = [];
  private isReading = false;
  private isWaiting = false;
  private hasEnded = false;

  constructor(rows: LiveRows, interest: BudgetedInterest, caller: string) {
    const read: Interest['read'] = async (live, ids) => {
      const budget = rows.budgetFor(caller);
      this.isReading = true;
      try {
        return await interest.read(live, ids, budget);
      } finally {
        this.isReading = false;
        if (budget.isLarge && !this.hasEnded) this.unsent.push(budget);
        else budget.close();
        this.releaseIfIdle();
      }
    };
    this.changes = new RowChanges(rows, { ...interest, read });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<RowChange>> {
    this.isWaiting = true;
    this.releaseIfIdle();
    try {
      return await this.changes.next();
    } catch (error) {
      await this.return();
      throw error;
    } finally {
      this.isWaiting = false;
    }
  }

  return(): Promise<IteratorResult<RowChange>> {
    this.hasEnded = true;
    this.release();
    return this.changes.return();
  }

  /** `next` returns a pending row within the same turn of the event loop. If it still waits after that, all is sent. */
  private releaseIfIdle(): void {
    if (this.unsent.length > 0) setImmediate(() => this.isWaiting && !this.isReading && this.release());
  }

  private release(): void {
    for (const budget of this.unsent.splice(0)) budget.close();
  }
}
