import {
  coerceInputValue,
  getArgumentValues,
  getVariableValues,
  isNonNullType,
  Kind,
  typeFromAST,
  type FieldNode,
  type GraphQLField,
  type GraphQLInputType,
  type GraphQLSchema,
  type OperationDefinitionNode,
} from 'graphql';

/** As in graphql-js. */
const MAX_VARIABLE_ERRORS = 50;

export type Variables = Record<string, unknown>;

export type Coerce = (given: Variables) => ReturnType<typeof getVariableValues>;

/**
 * `getVariableValues` looks up every type again on each call. While all the variables are given and fit, it is enough
 * to have graphql-js coerce each. Anything else, such as a default or an error, is left to it whole.
 */
export function variableCoercer(schema: GraphQLSchema, { variableDefinitions = [] }: OperationDefinitionNode): Coerce {
  const declared = variableDefinitions.map(({ variable, type }) => ({
    name: variable.name.value,
    type: typeFromAST(schema, type) as GraphQLInputType,
  }));
  const inFull: Coerce = (given) =>
    getVariableValues(schema, variableDefinitions, given, { maxErrors: MAX_VARIABLE_ERRORS });
  if (declared.some(({ name }) => name === '__proto__')) return inFull;
  return (given) => {
    if (!declared.every(({ name }) => Object.hasOwn(given, name))) return inFull(given);
    const coerced: Variables = {};
    try {
      for (const { name, type } of declared) coerced[name] = coerceInputValue(given[name], type);
    } catch {
      return inFull(given);
    }
    return { coerced };
  };
}

/** The same for a field's arguments: one that is a variable with a value needs no more than that value. */
export function argumentReader(field: GraphQLField<unknown, unknown>, node: FieldNode): (of: Variables) => Variables {
  const inFull = (variables: Variables): Variables => getArgumentValues(field, node, variables);
  const passed: { name: string; variable: string }[] = [];
  for (const { name, type, defaultValue } of field.args) {
    const value = node.arguments?.find((argument) => argument.name.value === name)?.value;
    if (value?.kind === Kind.VARIABLE) passed.push({ name, variable: value.name.value });
    else if (value || defaultValue !== undefined || isNonNullType(type)) return inFull;
  }
  return (variables) => {
    const args: Variables = {};
    for (const { name, variable } of passed) {
      if (!Object.hasOwn(variables, variable) || variables[variable] == null) return inFull(variables);
      args[name] = variables[variable];
    }
    return args;
  };
}
