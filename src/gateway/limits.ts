import {
  getNamedType,
  isInterfaceType,
  isObjectType,
  Kind,
  valueFromASTUntyped,
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLNamedType,
  type GraphQLSchema,
  type OperationDefinitionNode,
  type SelectionSetNode,
} from 'graphql';
import { fieldPath, TidemarkError } from '../errors.js';

export const MAX_LEXEMES = 15_000;
export const MAX_DEPTH = 20;
export const MAX_ALIASES = 1000;
/** A name is sent once for each object that has it. */
export const MAX_NAME_LENGTH = 1000;
/** Fields, counted with their fragments spread out. */
export const MAX_FIELDS = 5000;
/** The same over all operations and fragments, since each of thousands could spread one large fragment. */
export const MAX_DOCUMENT_FIELDS = 50_000;
/** Validation compares such fields in pairs. */
export const MAX_REPEATS = 100;
/** The objects that an operation could return, with each list as long as its `first`. */
export const MAX_COST = 100_000;
export const MAX_LIST_LENGTH = 10_000;

type Variables = Record<string, unknown>;

/** The keys of one object of the response, with how often each is selected. */
type Keys = Map<string, { repeats: number; readonly inner: Keys }>;

function check(what: string, size: number, limit: number, field?: string): void {
  if (size > limit) throw new TidemarkError('TOO_LARGE', `The limit is ${limit} ${what}.`, field ? { field } : {});
}

export function fragmentsOf({ definitions }: DocumentNode): Map<string, FragmentDefinitionNode> {
  return new Map(
    definitions.flatMap((node) => (node.kind === Kind.FRAGMENT_DEFINITION ? [[node.name.value, node]] : [])),
  );
}

/** Refuses a document that is too large to validate or run. It needs no schema, and stops as soon as it knows. */
export function checkShape(document: DocumentNode): void {
  const fragments = fragmentsOf(document);
  let documentFields = 0;

  function checkRoot(root: SelectionSetNode): void {
    let [fields, aliases] = [0, 0];
    const walk = ({ selections }: SelectionSetNode, keys: Keys, depth: number, spread: readonly string[]): void => {
      check('levels of nesting', depth, MAX_DEPTH);
      for (const node of selections) {
        check('fields an operation', ++fields, MAX_FIELDS);
        check('fields a document', ++documentFields, MAX_DOCUMENT_FIELDS);
        if (node.kind === Kind.FIELD) {
          const name = (node.alias ?? node.name).value;
          check('characters a name', name.length, MAX_NAME_LENGTH);
          const key = keys.get(name) ?? { repeats: 0, inner: new Map() };
          keys.set(name, key);
          check('repeats of one field', ++key.repeats, MAX_REPEATS);
          if (node.alias) check('aliases an operation', ++aliases, MAX_ALIASES);
          if (node.selectionSet) walk(node.selectionSet, key.inner, depth + 1, spread);
        } else if (node.kind === Kind.INLINE_FRAGMENT) {
          walk(node.selectionSet, keys, depth, spread);
        } else if (fragments.has(node.name.value) && !spread.includes(node.name.value)) {
          // An unknown fragment, or a cycle, is for validation to report.
          check('fragments within fragments', spread.length + 1, MAX_REPEATS);
          walk(fragments.get(node.name.value)!.selectionSet, keys, depth, [...spread, node.name.value]);
        }
      }
    };
    walk(root, new Map(), 1, []);
  }

  for (const node of document.definitions) if ('selectionSet' in node) checkRoot(node.selectionSet);
}

/** Gives the function that checks one run of a validated operation, whose page sizes may be variables. */
export function costCheck(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
): (variables: Variables) => void {
  const fragments = fragmentsOf(document);
  const defaults = (operation.variableDefinitions ?? []).map(
    ({ variable, defaultValue }) => [variable.name.value, defaultValue && valueFromASTUntyped(defaultValue)] as const,
  );
  type Cost = (variables: Variables) => number;

  function fieldCost(parent: GraphQLNamedType, node: FieldNode): Cost[] {
    const field = isObjectType(parent) || isInterfaceType(parent) ? parent.getFields()[node.name.value] : undefined;
    if (!field || !node.selectionSet) return [];
    const inner = selectionCost(getNamedType(field.type), node.selectionSet);
    const first = field.args.find(({ name }) => name === 'first');
    if (!first) return [(variables) => 1 + inner(variables)];
    const given = node.arguments?.find(({ name }) => name.value === 'first')?.value;
    const fallback =
      given?.kind === Kind.VARIABLE ? defaults.find(([name]) => name === given.name.value)?.[1] : undefined;
    return [
      (variables) => {
        const size = (given && valueFromASTUntyped(given, variables)) ?? fallback ?? first.defaultValue;
        return 1 + (typeof size === 'number' ? Math.max(size, 0) : 1) * Math.max(1, inner(variables));
      },
    ];
  }

  function selectionCost(type: GraphQLNamedType, { selections }: SelectionSetNode): Cost {
    const parts = selections.flatMap((node) => {
      if (node.kind === Kind.FIELD) return fieldCost(type, node);
      const { typeCondition, selectionSet } =
        node.kind === Kind.INLINE_FRAGMENT ? node : fragments.get(node.name.value)!;
      return selectionCost(typeCondition ? schema.getType(typeCondition.name.value)! : type, selectionSet);
    });
    return (variables) => parts.reduce((sum, part) => sum + part(variables), 0);
  }

  const root = schema.getRootType(operation.operation);
  const cost = root ? selectionCost(root, operation.selectionSet) : (): number => 0;
  return (variables) => {
    check('objects an operation, with page sizes multiplied through', cost(variables), MAX_COST);
    checkValue(variables, []);
  };
}

function checkValue(value: unknown, path: (string | number)[]): void {
  if (typeof value !== 'object' || value === null) return;
  check('levels of nesting in a variable', path.length, MAX_DEPTH);
  const isList = Array.isArray(value);
  if (isList && value.length > MAX_LIST_LENGTH) check('items a list', value.length, MAX_LIST_LENGTH, fieldPath(path));
  for (const key in value) {
    path.push(isList ? Number(key) : key);
    checkValue((value as Variables)[key], path);
    path.pop();
  }
}
