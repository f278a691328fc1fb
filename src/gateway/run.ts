import type { GraphQLError, GraphQLResolveInfo } from 'graphql';
import type { ResponseBudget } from '../limits/response-budget.js';
import type { Variables } from './inputs.js';
import type { Plan, PlannedField } from './plan.js';

export type Path = GraphQLResolveInfo['path'];

/** What the fields of one run of an operation share. */
export class Run {
  readonly errors: GraphQLError[] = [];
  /** The fields of mutations' payloads that were too large to send. */
  readonly omitted: GraphQLError[] = [];
  /** Errors on their way up to a nullable field, which are already counted. */
  rising: Set<GraphQLError> | undefined;
  private nulled: Set<Path | undefined> | undefined;

  constructor(
    readonly plan: Plan,
    readonly variables: Variables,
    readonly context: unknown,
    readonly rootValue: unknown,
    readonly budget: ResponseBudget,
  ) {}

  infoFor({ definition, nodes, parent }: PlannedField, at: Path): GraphQLResolveInfo {
    const { schema, fragments, operation } = this.plan;
    let path = at;
    // The items of a list get the info of its field.
    while (typeof path.key === 'number') path = path.prev!;
    return {
      fieldName: definition.name,
      fieldNodes: nodes,
      returnType: definition.type,
      parentType: parent,
      path,
      schema,
      fragments,
      rootValue: this.rootValue,
      operation,
      variableValues: this.variables,
    };
  }

  /**
   * Records that an error has made this path null; no path means all the data. False if it or an ancestor already was.
   */
  makeNull(at: Path | undefined): boolean {
    const nulled = (this.nulled ??= new Set());
    for (let path = at; path; path = path.prev) if (nulled.has(path)) return false;
    if (nulled.has(undefined)) return false;
    nulled.add(at);
    return true;
  }
}
