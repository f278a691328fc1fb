import {
  BREAK,
  coerceInputValue,
  Kind,
  parse,
  typeFromAST,
  visit,
  type ASTNode,
  type DocumentNode,
  type GraphQLError,
  type GraphQLInputType,
  type GraphQLSchema,
  type OperationDefinitionNode,
  type Source,
} from 'graphql';
import { badInput, fieldPath, type TidemarkError } from '../errors.js';

type Path = (string | number)[];

/** Where a value stands among a field's arguments, or undefined if the first node that matches is in none. */
function pathTo(document: DocumentNode, matches: (node: ASTNode) => boolean): Path | undefined {
  let found: Path | undefined;
  visit(document, {
    VariableDefinition: () => false,
    enter(node, _key, parent, keys, ancestors) {
      if (!matches(node)) return undefined;
      const chain = [...ancestors, parent, node] as ASTNode[];
      if (chain.some(({ kind }) => kind === Kind.ARGUMENT)) {
        found = chain.flatMap<string | number>((step, index) => {
          if (step.kind === Kind.ARGUMENT || step.kind === Kind.OBJECT_FIELD) return step.name.value;
          return step.kind === Kind.LIST && index + 1 < keys.length ? keys[index + 1]! : [];
        });
      }
      return BREAK;
    },
  });
  return found;
}

/** A missing or unknown field is reported at the object around it, and named only in the message. */
function inputError(path: Path, message: string): TidemarkError {
  const inner = /^Field "(?:\w+\.)?(\w+)" (?:of required type|is not defined)/.exec(message)?.[1];
  const whole = inner && path.at(-1) !== inner ? [...path, inner] : path;
  // Fields are named as in the command, which knows nothing of the `input` argument that wraps them.
  return badInput(fieldPath(whole[0] === 'input' && whole.length > 1 ? whole.slice(1) : whole), message);
}

/** The first variable that does not fit its type, named by where the operation uses it. */
export function variableError(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
): TidemarkError | undefined {
  let first: TidemarkError | undefined;
  for (const { variable, type, defaultValue } of operation.variableDefinitions ?? []) {
    const name = variable.name.value;
    if (first || (defaultValue && variables[name] === undefined)) continue;
    coerceInputValue(variables[name], typeFromAST(schema, type) as GraphQLInputType, (path, _value, error) => {
      if (first) return;
      const use = pathTo(document, (node) => node.kind === Kind.VARIABLE && node.name.value === name) ?? [name];
      first = inputError([...use, ...path], error.originalError?.message ?? error.message);
    });
  }
  return first;
}

const documents = new WeakMap<Source, DocumentNode>();

/** A validation error that is about a value written in the query itself, as bad input. */
export function literalError({ nodes, source, message }: GraphQLError): TidemarkError | undefined {
  const [wrong] = nodes ?? [];
  if (!wrong || !source || !(wrong.kind.endsWith('Value') || wrong.kind === Kind.OBJECT_FIELD)) return undefined;
  if (!documents.has(source)) documents.set(source, parse(source));
  const path = pathTo(
    documents.get(source)!,
    (node) => node.kind === wrong.kind && node.loc?.start === wrong.loc?.start,
  );
  return path && inputError(path, message);
}
