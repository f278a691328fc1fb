import { isLargeRow } from '../../data/change-row.js';
import { foldEvent, type FoldedRow } from '../../domain/fold.js';
import { copyOf } from '../../data/plain-json.js';
import type { Projection } from '../../model/projection.js';
import { checkAgainstSchema } from '../../model/row-schema.js';
import type { Step } from './fold-batch.js';

/**
 * Checks one batch's rows against the projection's schema. A row is checked after each event, so that the event at
 * fault is the one that is parked. For a large row that would take quadratic time, so it is checked once, at the end of
 * the batch. Only if that fails are its events folded again, with a check after each.
 */
export class RowChecks {
  private readonly postponed = new Map<string, { checked: FoldedRow; steps: Step[] }>();

  constructor(private readonly projection: Projection) {}

  /**
   * Folds one event, and throws if the row is checked now and does not fit. `isChecked` says that the row comes from an
   * earlier fold in this batch.
   */
  fold(row: FoldedRow | undefined, step: Step, key: string, isChecked: boolean): FoldedRow {
    const { projection, postponed } = this;
    if (!projection.row) return foldEvent(projection, row, step.event, key);
    if (isChecked && isLargeRow(row!.data) && !postponed.has(key))
      postponed.set(key, { checked: copyOf(row!), steps: [] });
    const later = postponed.get(key);
    if (!later) return this.check(foldEvent(projection, row, step.event, key));
    later.steps.push(step);
    return foldEvent(projection, row, step.event, key);
  }

  /** The first step that leaves a row unfit, among those whose check was put off. */
  firstUnfit(rows: ReadonlyMap<string, FoldedRow>): { step: Step; error: unknown } | undefined {
    for (const [key, { checked, steps }] of this.postponed) {
      if (this.fits(rows.get(key)!)) continue;
      let row = checked;
      for (const step of steps) {
        try {
          row = this.check(foldEvent(this.projection, row, step.event, key));
        } catch (error) {
          return { step, error };
        }
      }
      return {
        step: steps.at(-1)!,
        error: new Error('The fold gave a row that does not fit its schema, but not twice.'),
      };
    }
    return undefined;
  }

  private check(row: FoldedRow): FoldedRow {
    if (row.data !== null) checkAgainstSchema(this.projection.row!, row.data);
    return row;
  }

  private fits(row: FoldedRow): boolean {
    try {
      this.check(row);
      return true;
    } catch {
      return false;
    }
  }
}
