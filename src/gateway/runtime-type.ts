import {
  GraphQLError,
  isObjectType,
  type GraphQLAbstractType,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
} from 'graphql';
import { inspect } from 'graphql/jsutils/inspect.js';

/**
 * The object type that a type resolver has named for a value of a union or interface. Errors are in graphql-js's words.
 */
export function runtimeType(
  name: unknown,
  abstract: GraphQLAbstractType,
  value: unknown,
  { schema, parentType, fieldName, fieldNodes }: GraphQLResolveInfo,
): GraphQLObjectType {
  const type = typeof name === 'string' ? schema.getType(name) : undefined;
  if (isObjectType(type) && schema.isSubType(abstract, type)) return type;

  const subject = `Abstract type "${abstract.name}"`;
  const unresolved = `${subject} must resolve to an Object type at runtime for field "${parentType.name}.${fieldName}"`;
  const problem = (): string => {
    if (name == null) {
      return `${unresolved}. Either the "${abstract.name}" type should provide a "resolveType" function or each possible type should provide an "isTypeOf" function.`;
    }
    if (typeof name !== 'string') return `${unresolved} with value ${inspect(value)}, received "${inspect(name)}".`;
    if (!type) return `${subject} was resolved to a type "${name}" that does not exist inside the schema.`;
    return isObjectType(type)
      ? `Runtime Object type "${name}" is not a possible type for "${abstract.name}".`
      : `${subject} was resolved to a non-object type "${name}".`;
  };
  throw new GraphQLError(problem(), { nodes: fieldNodes });
}
