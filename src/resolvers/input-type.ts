import { InputType, type ClassType } from 'type-graphql';
import type { z } from 'zod';
import { unwrap } from '../model/schema-kind.js';
import { namedClass } from './classes.js';
import { declareFields, shapeOf } from './field-type.js';

type Convert = (value: unknown) => unknown;

function converterOf(schema: z.ZodType): Convert {
  const { definition, isNullable, isOptional } = unwrap(schema, 'in');
  // Made on first use, since a schema may hold itself.
  let inner: [string, Convert][] | undefined;
  return (value) => {
    if (value === null && !isNullable) return undefined;
    if (value === undefined && isNullable && !isOptional) return null;
    if (value == null) return value;
    if (definition.type === 'array') {
      inner ??= [['', converterOf(definition.element as z.ZodType)]];
      return (value as unknown[]).map(inner[0]![1]);
    }
    if (definition.type !== 'object') return value;
    inner ??= Object.entries(definition.shape).map(([field, own]) => [field, converterOf(own as z.ZodType)]);
    const fields: Record<string, unknown> = {};
    for (const [field, convert] of inner) {
      const converted = convert((value as Record<string, unknown>)[field]);
      if (converted !== undefined) fields[field] = converted;
    }
    return fields;
  };
}

/**
 * A nullable GraphQL input may be null or left out, whereas zod tells the two apart. This gives the function that
 * brings each such value to the one that its schema takes, and keeps only the schema's fields.
 */
export function fromArguments<Schema extends z.ZodType>(schema: Schema): (given: object) => z.input<Schema> {
  return converterOf(schema) as (given: object) => z.input<Schema>;
}

/** An input type with every field of the schema, for a hand-written mutation's `@Arg`. */
export function inputType<Schema extends z.ZodType<unknown, object>>(
  name: string,
  schema: Schema,
): ClassType<z.input<Schema>> {
  const target = namedClass<z.input<Schema>>(name);
  const position = { side: 'in', name: name.replace(/Input$/, ''), path: name } as const;
  InputType(name, { description: schema.description })(target);
  declareFields(target, shapeOf(schema, position), position);
  return target;
}
