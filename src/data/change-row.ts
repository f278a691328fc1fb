import { RowCopier } from './check-row.js';
import { Loan, type Lender } from './loan.js';
import { isContainer, type Container } from './plain-json.js';

/** Below this, a copy of the whole row costs less than proxies. */
const LARGE_ROW_BYTES = 16 * 1024;
/** One step through a proxy costs about as much as copying this many bytes. */
const BYTES_PER_STEP = 1024;
const SPARE_STEPS = 64;

/** The large rows that `changeRow` has made, with their sizes. */
const largeRows = new WeakMap<object, number>();
const TOO_MANY_STEPS = new Error('The fold is run again, on the row itself.');

/** Copies only what a fold has added to a row that it got through proxies. */
class LentRow extends RowCopier implements Lender {
  private readonly loans = new Map<unknown, Loan>();
  private readonly placed = new Set<Loan>();
  private stepsLeft = SPARE_STEPS + this.bytes / BYTES_PER_STEP;

  lend(part: Container, depth: number): Container {
    const loan = new Loan(part, depth, this);
    const proxy = new Proxy(part, loan);
    this.loans.set(proxy, loan);
    return proxy;
  }

  spend(steps: number): void {
    if ((this.stepsLeft -= steps) < 0) throw TOO_MANY_STEPS;
  }

  undo(): void {
    for (const loan of this.loans.values()) loan.undo();
  }

  /**
   * A proxied part is reused at the first place where the new row has it. Anywhere else, or deeper than before, it is
   * copied.
   */
  protected override value(value: unknown, depth: number): unknown {
    const loan = this.loans.get(value);
    if (!loan) return super.value(value, depth);
    const { part, before, length } = loan;
    if (this.placed.has(loan) || depth > loan.depth) return super.value(part, depth);
    this.placed.add(loan);

    if (length === undefined) {
      for (const key of before.keys()) {
        if (part[key] === undefined) delete part[key];
        else part[this.key(part, key)] = this.value(part[key], depth + 1);
      }
      return part;
    }
    const end = part.length as number;
    for (const key of before.keys()) {
      if (Number(key) < Math.min(length, end)) part[key] = this.value(part[key], depth + 1);
    }
    for (let index = length; index < end; index++) part[index] = this.value(part[index], depth + 1);
    return part;
  }
}

export function isLargeRow(row: unknown): boolean {
  return largeRows.has(row as object);
}

function adopt(copier: RowCopier, changed: unknown): unknown {
  const row = copier.row(changed);
  if (copier.bytes >= LARGE_ROW_BYTES && isContainer(row)) largeRows.set(row, copier.bytes);
  return row;
}

/**
 * Lets a fold change a row, and returns the result as MongoDB would give it back. The row passed in must not be used
 * again.
 *
 * A fold may put one object in its row twice, or one that belongs to an event or a module. A later fold that changed it
 * in place would change all of them, unless a batch had ended in between and the row had been read back. So the row is
 * copied after every fold. For a large row that would take quadratic time, so the fold gets it through proxies, which
 * record what it touches, and only that is copied. If the fold goes through much of the row, or anything throws, its
 * changes are undone and it runs on the row itself.
 */
export function changeRow(row: unknown, fold: (row: unknown) => unknown): unknown {
  const bytes = largeRows.get(row as object);
  if (bytes !== undefined) {
    const lent = new LentRow(bytes);
    try {
      const changed = fold(lent.lend(row as Container, 0));
      // The fold may have caught the error.
      lent.spend(0);
      return adopt(lent, changed);
    } catch {
      lent.undo();
    }
  }
  return adopt(new RowCopier(), fold(row));
}
