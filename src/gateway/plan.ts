import {
  isAbstractType,
  isLeafType,
  isListType,
  isNonNullType,
  Kind,
  visit,
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLAbstractType,
  type GraphQLField,
  type GraphQLLeafType,
  type GraphQLObjectType,
  type GraphQLOutputType,
  type GraphQLSchema,
  type OperationDefinitionNode,
} from 'graphql';
import { collectFields, collectSubfields } from 'graphql/execution/collectFields.js';
import { getFieldDef } from 'graphql/execution/execute.js';
import { argumentReader, type Variables } from './inputs.js';
import { fragmentsOf } from './limits.js';

/**
 * An operation with many `@skip` and `@include` has more plans than are worth keeping. The others are made for each
 * run.
 */
const MAX_PLANS = 8;

/** An output type, with the questions that execution asks of it already answered. */
export type Shape = { readonly isRequired: boolean } & (
  | { readonly kind: 'leaf'; readonly of: GraphQLLeafType }
  | { readonly kind: 'list'; readonly of: Shape }
  | { readonly kind: 'object'; readonly of: GraphQLObjectType }
  | { readonly kind: 'abstract'; readonly of: GraphQLAbstractType }
);

/** One key of a response's object. */
export interface PlannedField {
  readonly key: string;
  readonly nodes: readonly FieldNode[];
  readonly parent: GraphQLObjectType;
  readonly definition: GraphQLField<unknown, unknown>;
  readonly shape: Shape;
  /** With no resolver and no arguments, the field's value is the property of this name. */
  readonly property: string | undefined;
  readonly argumentsFor: (variables: Variables) => Variables;
  /** What is selected of each type that the field has had so far. */
  readonly selections: Map<GraphQLObjectType, Selection>;
}

/** The fields that are selected of one object. */
export interface Selection {
  readonly fields: readonly PlannedField[];
  /** The object's JSON, less its values. */
  readonly bytes: number;
  /** Assigning to this key would change an ordinary object's prototype. */
  readonly hasProtoKey: boolean;
}

function shapeOf(given: GraphQLOutputType): Shape {
  const isRequired = isNonNullType(given);
  const type = isRequired ? given.ofType : given;
  if (isLeafType(type)) return { isRequired, kind: 'leaf', of: type };
  if (isListType(type)) return { isRequired, kind: 'list', of: shapeOf(type.ofType) };
  return isAbstractType(type) ? { isRequired, kind: 'abstract', of: type } : { isRequired, kind: 'object', of: type };
}

/**
 * Which fields an operation selects of each object. graphql-js works that out again for every run. Here its answers are
 * kept, each from when it is first needed, for all the runs whose `@skip` and `@include` come out the same.
 */
export class Plan {
  private top: Selection | undefined;

  constructor(
    readonly schema: GraphQLSchema,
    readonly operation: OperationDefinitionNode,
    readonly fragments: Record<string, FragmentDefinitionNode>,
    private readonly conditions: Variables,
  ) {}

  root(type: GraphQLObjectType): Selection {
    const { schema, fragments, conditions, operation } = this;
    return (this.top ??= this.select(type, collectFields(schema, fragments, conditions, type, operation.selectionSet)));
  }

  below({ selections, nodes }: PlannedField, type: GraphQLObjectType): Selection {
    let selection = selections.get(type);
    if (!selection) {
      selection = this.select(type, collectSubfields(this.schema, this.fragments, this.conditions, type, nodes));
      selections.set(type, selection);
    }
    return selection;
  }

  private select(parent: GraphQLObjectType, collected: Map<string, readonly FieldNode[]>): Selection {
    const fields = [...collected].map(([key, nodes]): PlannedField => {
      const definition = getFieldDef(this.schema, parent, nodes[0]!)!;
      const argumentsFor = argumentReader(definition, nodes[0]!);
      const property = !definition.resolve && definition.args.length === 0 ? definition.name : undefined;
      const shape = shapeOf(definition.type);
      return { key, nodes, parent, definition, property, argumentsFor, shape, selections: new Map() };
    });
    const bytes = fields.reduce((sum, { key }) => sum + key.length + '"":,'.length, fields.length > 0 ? 1 : 2);
    return { fields, bytes, hasProtoKey: collected.has('__proto__') };
  }
}

/** The names of the variables that a document's `@skip` and `@include` depend on. */
function conditionsOf(document: DocumentNode): string[] {
  const names = new Set<string>();
  visit(document, {
    Directive({ name, arguments: [condition] = [] }) {
      const isCondition = name.value === 'skip' || name.value === 'include';
      if (isCondition && condition?.value.kind === Kind.VARIABLE) names.add(condition.value.name.value);
    },
  });
  return [...names];
}

/** Gives the function that finds the plan of a validated operation for one run's coerced variables. */
export function planner(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
): (variables: Variables) => Plan {
  const fragments = Object.create(null) as Record<string, FragmentDefinitionNode>;
  for (const [name, fragment] of fragmentsOf(document)) fragments[name] = fragment;
  const names = conditionsOf(document);
  if (names.length === 0) {
    const only = new Plan(schema, operation, fragments, {});
    return () => only;
  }
  const plans = new Map<string, Plan>();
  return (variables) => {
    const conditions = names.filter((name) => Object.hasOwn(variables, name)).map((name) => [name, variables[name]]);
    const key = names.map((name) => (Object.hasOwn(variables, name) ? flag(variables[name]) : 'absent')).join();
    const plan = plans.get(key) ?? new Plan(schema, operation, fragments, Object.fromEntries(conditions) as Variables);
    if (plans.size < MAX_PLANS) plans.set(key, plan);
    return plan;
  };
}

/** Another operation of the document may use the same name for a variable of any type. */
function flag(value: unknown): string {
  return typeof value === 'boolean' ? String(value) : 'null';
}
