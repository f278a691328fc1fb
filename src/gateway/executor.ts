import {
  GraphQLError,
  locatedError,
  OperationTypeNode,
  type DocumentNode,
  type ExecutionResult,
  type GraphQLSchema,
  type OperationDefinitionNode,
} from 'graphql';
import { isPromise } from 'graphql/jsutils/isPromise.js';
import { OverBudget, type ResponseBudget } from '../limits/response-budget.js';
import { Completion } from './completion.js';
import { variableCoercer, type Coerce, type Variables } from './inputs.js';
import { costCheck } from './limits.js';
import { planner, type Plan } from './plan.js';
import { runMutations } from './run-mutations.js';
import { Run } from './run.js';

export interface Operation {
  readonly document: DocumentNode;
  readonly operation: OperationDefinitionNode;
  readonly variables: Variables;
}

interface Known {
  readonly coerce: Coerce;
  readonly planFor: (variables: Variables) => Plan;
  readonly checkCost: (variables: Variables) => void;
}

function dataOf(run: Run): unknown {
  const { schema, operation } = run.plan;
  const type = schema.getRootType(operation.operation);
  if (!type) {
    throw new GraphQLError(`Schema is not configured to execute ${operation.operation} operation.`, {
      nodes: operation,
    });
  }
  const selection = run.plan.root(type);
  return operation.operation === OperationTypeNode.MUTATION
    ? runMutations(run, selection)
    : new Completion(run).object(selection, run.rootValue, undefined);
}

function succeed({ errors, omitted }: Run, data: unknown): ExecutionResult {
  const result: ExecutionResult = errors.length > 0 ? { errors, data: data as never } : { data: data as never };
  if (omitted.length === 0) return result;
  return { ...result, extensions: { omitted: omitted.map(({ path, message }) => ({ path, message })) } };
}

function fail(run: Run, thrown: unknown): ExecutionResult {
  run.makeNull(undefined);
  const error = thrown instanceof GraphQLError ? thrown : locatedError(thrown, undefined);
  return { errors: thrown instanceof OverBudget ? [error] : [...run.errors, error], data: null };
}

/**
 * Executes validated operations, and gives what graphql-js would. The first run and every later one take the same
 * steps; later ones only find their plan already made. A plan lives as long as Apollo Server's cache keeps the
 * document.
 */
export class Executor {
  private readonly known = new WeakMap<OperationDefinitionNode, Known>();

  constructor(private readonly schema: GraphQLSchema) {}

  /** Throws `TOO_LARGE` for an operation that asks for too much with these variables. */
  checkCost(operation: Operation): void {
    this.entryFor(operation).checkCost(operation.variables);
  }

  execute(
    given: Operation,
    context: object,
    budget: ResponseBudget,
    rootValue?: unknown,
  ): ExecutionResult | Promise<ExecutionResult> {
    const { coerce, planFor } = this.entryFor(given);
    const { errors, coerced } = coerce(given.variables);
    if (errors) return { errors };
    const run = new Run(planFor(coerced), coerced, context, rootValue, budget);
    try {
      const data = dataOf(run);
      if (!isPromise(data)) return succeed(run, data);
      return data.then(
        (settled) => succeed(run, settled),
        (error: unknown) => fail(run, error),
      );
    } catch (error) {
      return fail(run, error);
    }
  }

  private entryFor({ document, operation }: Operation): Known {
    let entry = this.known.get(operation);
    if (!entry) {
      const { schema } = this;
      entry = {
        coerce: variableCoercer(schema, operation),
        planFor: planner(schema, document, operation),
        checkCost: costCheck(schema, document, operation),
      };
      this.known.set(operation, entry);
    }
    return entry;
  }
}
