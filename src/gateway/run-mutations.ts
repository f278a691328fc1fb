import { locatedError, responsePathAsArray } from 'graphql';
import { promiseReduce } from 'graphql/jsutils/promiseReduce.js';
import { isPromise } from 'graphql/jsutils/isPromise.js';
import { OverBudget, RESPONSE_LIMITS, type Measure } from '../limits/response-budget.js';
import { Completion, emptyObject, pathTo } from './completion.js';
import type { PlannedField, Selection, Shape } from './plan.js';
import type { Path, Run } from './run.js';

/** The memory that a part may use even when the budget has run out. It is enough for any receipt. */
const ALLOWANCE_BYTES = 8 * 1024;

/**
 * Completes a mutation's field, or one field of its payload. A command may already be stored when its answer turns out
 * too large, and a caller who saw only `TOO_LARGE` would think that it had failed. So each part that exceeds the budget
 * becomes null on its own, while small parts, such as the receipt, and later mutations go on.
 */
class Part extends Completion {
  private allowance = ALLOWANCE_BYTES;

  constructor(
    run: Run,
    private readonly top: Path,
  ) {
    super(run);
  }

  /** Each field of a payload is a part of its own. */
  protected override member(field: PlannedField, source: unknown, parent: Path | undefined): unknown {
    if (parent !== this.top || parent.prev) return super.member(field, source, parent);
    const path = pathTo(field, parent);
    return new Part(this.run, path).field(field, source, path);
  }

  protected override spendOnJson(bytes: number, values: number): void {
    this.allowance -= bytes * RESPONSE_LIMITS.bytes.heap + values * RESPONSE_LIMITS.values.heap;
    try {
      super.spendOnJson(bytes, values);
    } catch (error) {
      if (this.allowance < 0) throw error;
    }
  }

  protected override spend(measure: Measure): void {
    this.allowance -= RESPONSE_LIMITS[measure].heap;
    try {
      super.spend(measure);
    } catch (error) {
      if (this.allowance < 0) throw error;
    }
  }

  protected override fail(thrown: unknown, field: PlannedField, shape: Shape, path: Path): null {
    try {
      return super.fail(thrown, field, shape, path);
    } catch (error) {
      if (!(error instanceof OverBudget) || path !== this.top) throw error;
      return this.omit((this.failure ??= error), field, path);
    }
  }

  /**
   * Makes the part null. Clients take any error for a failure, so one is added only where a bare null would mislead or
   * break the schema.
   */
  private omit(cause: OverBudget, { nodes, shape }: PlannedField, path: Path): null {
    const { run } = this;
    const error = locatedError(cause, nodes, responsePathAsArray(path));
    const { hasStored } = run.budget;
    // Unless an earlier payload has used up the budget, a mutation that stored nothing fails like any other.
    if (!hasStored && shape.isRequired && run.omitted.length === 0) throw error;
    if (!run.makeNull(path)) return null;
    if (hasStored) run.omitted.push(error);
    if (!hasStored || shape.isRequired || !path.prev) run.errors.push(error);
    return null;
  }
}

/** Runs the fields of a mutation one after another. */
export function runMutations(run: Run, selection: Selection): unknown {
  run.budget.spendOnJson(selection.bytes, selection.fields.length);
  return promiseReduce(
    selection.fields,
    (data, field) => {
      const path = pathTo(field, undefined);
      const add = (value: unknown): typeof data => ((data[field.key] = value), data);
      run.budget.hasStored = false;
      const value = new Part(run, path).field(field, run.rootValue, path);
      return isPromise(value) ? value.then(add) : add(value);
    },
    emptyObject(selection),
  );
}
