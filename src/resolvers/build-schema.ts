import {
  isInputObjectType,
  isObjectType,
  type GraphQLArgument,
  type GraphQLInputField,
  type GraphQLSchema,
} from 'graphql';
import { buildSchemaSync, getMetadataStorage, type BuildSchemaOptions, type PubSub } from 'type-graphql';
import type { ResolverClass } from '../model/module.js';

function refuseTopics(): never {
  throw new Error('Subscriptions follow rows, not topics. Use @Live with watch.row or watch.list.');
}

const noTopics: PubSub = { publish: refuseTopics, subscribe: refuseTopics };

/**
 * type-graphql gives every plain field a resolver, for middleware. A field with no middleware is made `simple`, so that
 * it is only a property read.
 */
function markPlainFields(): void {
  const { fields, middlewares, resolverMiddlewares, authorizedFields, authorizedResolver } = getMetadataStorage();
  const wrappedClasses = new Set([...resolverMiddlewares, ...authorizedResolver].map(({ target }) => target));
  const wrappedFields = [...middlewares, ...authorizedFields];
  for (const field of fields) {
    const wrapped = wrappedFields.some(({ target, fieldName }) => target === field.target && fieldName === field.name);
    // A field that the schema names otherwise than the class does needs its resolver to find the property.
    if (!wrapped && !wrappedClasses.has(field.target) && field.schemaName === field.name) field.simple ??= true;
  }
}

function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (value instanceof Date) return new Date(value);
  if (typeof value !== 'object' || value === null) return value;
  const prototype = Object.getPrototypeOf(value) as object | null;
  // An instance of a class may have state that cannot be seen from here.
  if (prototype && Object.getPrototypeOf(prototype)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOf(inner)]));
}

/** graphql-js hands every run the same default object, so a resolver that changed it would change later answers. */
function copyDefault(input: GraphQLArgument | GraphQLInputField): void {
  const { defaultValue } = input;
  if (typeof defaultValue !== 'object' || defaultValue === null) return;
  Object.defineProperty(input, 'defaultValue', { get: () => copyOf(defaultValue) });
}

function prepareInputs(schema: GraphQLSchema): void {
  for (const type of Object.values(schema.getTypeMap())) {
    if (isObjectType(type))
      Object.values(type.getFields())
        .flatMap(({ args }) => args)
        .forEach(copyDefault);
    if (!isInputObjectType(type)) continue;
    Object.values(type.getFields()).forEach(copyDefault);
    // type-graphql only records `@Directive('@oneOf')`, and graphql-js enforces it only if the type itself says so.
    if (type.astNode?.directives?.some(({ name }) => name.value === 'oneOf')) type.isOneOf = true;
  }
}

export function buildTypeSchema(resolvers: readonly ResolverClass[]): GraphQLSchema {
  markPlainFields();
  const schema = buildSchemaSync({
    resolvers: resolvers as unknown as BuildSchemaOptions['resolvers'],
    pubSub: noTopics,
    validate: false,
    // Checked when the server starts. Here it would also refuse a module that has mutations and no query.
    skipCheck: true,
    authChecker: () => {
      throw new Error('Use @Access in place of @Authorized.');
    },
  });
  prepareInputs(schema);
  return schema;
}
