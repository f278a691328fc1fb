import {
  Kind,
  responsePathAsArray,
  valueFromASTUntyped,
  type FieldNode,
  type GraphQLResolveInfo,
  type SelectionNode,
} from 'graphql';

function fieldsIn(selections: readonly SelectionNode[], fragments: GraphQLResolveInfo['fragments']): FieldNode[] {
  return selections.flatMap((selection) => {
    if (selection.kind === Kind.FIELD) return selection;
    const fragment = selection.kind === Kind.FRAGMENT_SPREAD ? fragments[selection.name.value]! : selection;
    return fieldsIn(fragment.selectionSet.selections, fragments);
  });
}

/** The names and arguments of the fields around this one, such as `account(id: 1)` around `deposit`. */
export function enclosingCalls({ path, operation, fragments, variableValues }: GraphQLResolveInfo): unknown[] {
  let { selections } = operation.selectionSet;
  return responsePathAsArray(path.prev).flatMap((key) => {
    if (typeof key === 'number') return [];
    const fields = fieldsIn(selections, fragments).filter(({ alias, name }) => (alias ?? name).value === key);
    selections = fields.flatMap(({ selectionSet }) => selectionSet?.selections ?? []);
    const { name, arguments: args = [] } = fields[0]!;
    const values = args.map((arg): [string, unknown] => [
      arg.name.value,
      valueFromASTUntyped(arg.value, variableValues),
    ]);
    return [name.value, Object.fromEntries(values)];
  });
}
