import { z } from 'zod';

const schemas = new WeakMap<z.ZodType, z.ZodType>();

/**
 * The same schema as generated code, for those that check every command, event or row. zod still makes the errors, and
 * leaves alone a schema that it cannot compile.
 */
export function compiled<Schema extends z.ZodType>(schema: Schema): Schema {
  let known = schemas.get(schema);
  if (!known) schemas.set(schema, (known = z.compile(schema)));
  return known as Schema;
}
