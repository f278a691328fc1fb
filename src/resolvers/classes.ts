import { Extensions, type ClassType } from 'type-graphql';
import type { GraphQLFieldResolver, GraphQLSchema } from 'graphql';
import { isObjectType } from 'graphql';
import type { Context } from './context.js';

/** An empty class for type-graphql's decorators to describe. Its name appears in error messages. */
export function namedClass<Instance extends object = object>(name: string): ClassType<Instance> {
  return Object.defineProperty(class {}, 'name', { value: name }) as ClassType<Instance>;
}

export function prototypeOf(target: ClassType): object {
  return target.prototype;
}

type Resolve = GraphQLFieldResolver<never, Context>;

/**
 * Gives an object type's field its resolver. A method on the class would do, but type-graphql copies the row into a new
 * instance before each call of one.
 */
export function resolveWith(target: ClassType, field: string, resolve: Resolve): void {
  Extensions({ resolveWith: resolve })(prototypeOf(target), field);
}

export function connectGeneratedFields(schema: GraphQLSchema): void {
  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    for (const field of Object.values(type.getFields())) {
      if (field.extensions.resolveWith) field.resolve = field.extensions.resolveWith as typeof field.resolve;
    }
  }
}
