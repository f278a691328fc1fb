import {
  defaultFieldResolver,
  defaultTypeResolver,
  GraphQLError,
  locatedError,
  responsePathAsArray,
  type GraphQLAbstractType,
  type GraphQLLeafType,
  type GraphQLObjectType,
} from 'graphql';
import { inspect } from 'graphql/jsutils/inspect.js';
import { isIterableObject } from 'graphql/jsutils/isIterableObject.js';
import { isPromise } from 'graphql/jsutils/isPromise.js';
import { OverBudget, type Measure } from '../limits/response-budget.js';
import { errorBytes } from './format-error.js';
import { jsonBytes } from './json-bytes.js';
import type { PlannedField, Selection, Shape } from './plan.js';
import type { Path, Run } from './run.js';
import { runtimeType } from './runtime-type.js';

type Data = Record<string, unknown>;

export function emptyObject({ hasProtoKey }: Selection): Data {
  return hasProtoKey ? (Object.create(null) as Data) : {};
}

export function pathTo({ key, parent }: PlannedField, prev: Path | undefined): Path {
  return { prev, key, typename: parent.name };
}

/** For values that a failed list leaves behind. Nothing waits for them now, so a rejection would go unhandled. */
function abandon(value: unknown): void {
  if (value instanceof Promise) value.then(abandon).catch(() => undefined);
  else if (Array.isArray(value) || value instanceof Set) value.forEach(abandon);
}

/**
 * Resolves a plan's fields and completes their values, spending from the response's budget as it goes.
 *
 * Which errors a response has, and in what order, depends on the order in which promises settle. So each step here
 * chains exactly as many promises as the same step of graphql-js, and `test/unit/same-answers.test.ts` holds the two
 * together.
 */
export class Completion {
  /** Once the budget has run out, this passes through nullable fields too, and no further resolver is called. */
  protected failure: OverBudget | undefined;

  constructor(protected readonly run: Run) {}

  object(selection: Selection, source: unknown, path: Path | undefined): Data | Promise<Data> {
    this.spendOnJson(selection.bytes, selection.fields.length);
    const data = emptyObject(selection);
    let waiting: string[] | undefined;
    try {
      for (const field of selection.fields) {
        const value = this.member(field, source, path);
        data[field.key] = value;
        if (typeof value === 'object' && isPromise(value)) (waiting ??= []).push(field.key);
      }
    } catch (error) {
      if (!waiting) throw error;
      return this.settle(data, waiting).finally(() => {
        throw error;
      });
    }
    return waiting ? this.settle(data, waiting) : data;
  }

  field(field: PlannedField, source: unknown, path: Path): unknown {
    let result: unknown;
    try {
      if (this.failure) throw this.failure;
      result = this.resolve(field, source, path);
    } catch (error) {
      return this.fail(error, field, field.shape, path);
    }
    return this.place(result, field, field.shape, path);
  }

  /**
   * `field`, with a short way for most of a response's fields: a scalar that is simply a property. It makes no path
   * unless something fails.
   */
  protected member(field: PlannedField, source: unknown, parent: Path | undefined): unknown {
    const { property, shape } = field;
    if (property === undefined || this.failure || typeof source !== 'object' || source === null) {
      return this.field(field, source, pathTo(field, parent));
    }
    let value: unknown;
    try {
      value = (source as Data)[property];
      if (shape.kind === 'leaf' && (typeof value === 'string' || typeof value === 'number')) {
        const leaf = this.leaf(value, shape.of);
        return typeof leaf === 'object' ? this.catching(leaf, field, shape, pathTo(field, parent)) : leaf;
      }
    } catch (error) {
      return this.fail(error, field, shape, pathTo(field, parent));
    }
    const path = pathTo(field, parent);
    return typeof value === 'function' ? this.field(field, source, path) : this.place(value, field, shape, path);
  }

  protected spendOnJson(bytes: number, values: number): void {
    this.run.budget.spendOnJson(bytes, values);
  }

  protected spend(measure: Measure): void {
    this.run.budget.spend(measure, 1);
  }

  /** A field or a list's item has failed. It is null if it may be; otherwise what holds it fails in turn. */
  protected fail(thrown: unknown, field: PlannedField, shape: Shape, path: Path): null {
    if (thrown instanceof OverBudget) this.failure ??= thrown;
    if (this.failure) throw this.failure;
    const error = locatedError(thrown, field.nodes, responsePathAsArray(path));
    const { run } = this;
    if (!run.rising?.delete(error)) {
      this.spend('errors');
      this.spendOnJson(errorBytes(error), 0);
    }
    if (shape.isRequired) {
      (run.rising ??= new Set()).add(error);
      throw error;
    }
    if (run.makeNull(path)) run.errors.push(error);
    return null;
  }

  private settle(data: Data, keys: readonly string[]): Promise<Data> {
    // One promise needs no `Promise.all`, only the step that it would take.
    if (keys.length === 1) {
      const [key] = keys as [string];
      return Promise.resolve(data[key])
        .then()
        .then((value) => ((data[key] = value), data));
    }
    return Promise.all(keys.map((key) => data[key])).then((values) => {
      keys.forEach((key, index) => (data[key] = values[index]));
      return data;
    });
  }

  private resolve(field: PlannedField, source: unknown, path: Path): unknown {
    const { definition } = field;
    const { run } = this;
    const args = field.argumentsFor(run.variables);
    return (definition.resolve ?? defaultFieldResolver)(source, args, run.context, run.infoFor(field, path));
  }

  /** Completes what a resolver gave, or a list's item, which may be a promise. */
  private place(result: unknown, field: PlannedField, shape: Shape, path: Path): unknown {
    try {
      const completed = isPromise(result)
        ? this.completeLater(result, field, shape, path)
        : this.complete(result, field, shape, path);
      return this.catching(completed, field, shape, path);
    } catch (error) {
      return this.fail(error, field, shape, path);
    }
  }

  private catching(completed: unknown, field: PlannedField, shape: Shape, path: Path): unknown {
    return typeof completed === 'object' && isPromise(completed)
      ? this.catchLater(completed, field, shape, path)
      : completed;
  }

  private catchLater(completed: Promise<unknown>, field: PlannedField, shape: Shape, path: Path): Promise<unknown> {
    return completed.then(undefined, (error: unknown) => this.fail(error, field, shape, path));
  }

  /** A method of its own, since a function that holds a closure allocates its scope on every call. */
  private completeLater(result: Promise<unknown>, field: PlannedField, shape: Shape, path: Path): Promise<unknown> {
    return this.wait(result, (value) => this.complete(value, field, shape, path));
  }

  private wait<Value>(promise: Promise<Value>, next: (value: Value) => unknown): Promise<unknown> {
    try {
      this.spend('promises');
    } catch (error) {
      abandon(promise);
      throw error;
    }
    return promise.then(next);
  }

  private complete(value: unknown, field: PlannedField, shape: Shape, path: Path): unknown {
    if (this.failure) throw this.failure;
    if (value == null) {
      if (shape.isRequired) {
        throw new Error(`Cannot return null for non-nullable field ${field.parent.name}.${field.definition.name}.`);
      }
      this.spendOnJson('null'.length, 0);
      return null;
    }
    if (typeof value === 'object' && value instanceof Error) throw value;
    switch (shape.kind) {
      case 'leaf':
        return this.leaf(value, shape.of);
      case 'list':
        return this.list(value, field, shape.of, path);
      case 'object':
        return this.typed(value, field, shape.of, path);
      case 'abstract':
        return this.abstract(value, field, shape.of, path);
    }
  }

  private leaf(value: unknown, type: GraphQLLeafType): unknown {
    const serialized = type.serialize(value);
    if (serialized == null) {
      throw new Error(
        `Expected \`${type.name}.serialize(${inspect(value)})\` to return non-nullable value, returned: ${inspect(serialized)}`,
      );
    }
    if (typeof serialized === 'object' && isPromise(serialized)) return this.wait(serialized, this.counted.bind(this));
    return this.counted(serialized);
  }

  private counted(serialized: unknown): unknown {
    this.spendOnJson(jsonBytes(serialized), 0);
    return serialized;
  }

  private list(items: unknown, field: PlannedField, shape: Shape, path: Path): unknown {
    if (!isIterableObject(items)) {
      throw new GraphQLError(
        `Expected Iterable, but did not find one for field "${field.parent.name}.${field.definition.name}".`,
      );
    }
    const completed: unknown[] = [];
    let isWaiting = false;
    try {
      for (const item of items) {
        // The opening bracket or a comma.
        this.spendOnJson(1, 1);
        const value = this.place(item, field, shape, { prev: path, key: completed.length, typename: undefined });
        isWaiting ||= typeof value === 'object' && isPromise(value);
        completed.push(value);
      }
      this.spendOnJson(completed.length > 0 ? 1 : 2, 0);
    } catch (error) {
      abandon([completed, items]);
      throw error;
    }
    return isWaiting ? Promise.all(completed) : completed;
  }

  private abstract(value: unknown, field: PlannedField, type: GraphQLAbstractType, path: Path): unknown {
    const info = this.run.infoFor(field, path);
    const name = (type.resolveType ?? defaultTypeResolver)(value, this.run.context, info, type);
    const next = (resolved: unknown): unknown =>
      this.typed(value, field, runtimeType(resolved, type, value, info), path);
    return isPromise(name) ? this.wait(name, next) : next(name);
  }

  private typed(value: unknown, field: PlannedField, type: GraphQLObjectType, path: Path): unknown {
    return type.isTypeOf
      ? this.checked(value, field, type, path)
      : this.object(this.run.plan.below(field, type), value, path);
  }

  private checked(value: unknown, field: PlannedField, type: GraphQLObjectType, path: Path): unknown {
    const { run } = this;
    const selection = run.plan.below(field, type);
    const fits = type.isTypeOf!(value, run.context, run.infoFor(field, path));
    const next = (resolved: unknown): unknown => {
      if (resolved) return this.object(selection, value, path);
      const message = `Expected value of type "${type.name}" but got: ${inspect(value)}.`;
      throw new GraphQLError(message, { nodes: field.nodes });
    };
    return isPromise(fits) ? this.wait(fits, next) : next(fits);
  }
}
