import { z } from 'zod';
import { compiled } from '../data/compiled.js';
import { differences } from '../data/differences.js';
import { firstIssue, messageOf, SetupError } from '../errors.js';

/** Queries add these to every row. */
const GIVEN_FIELDS = ['id', 'lastAppliedVersion', 'revision'];

export function checkRowSchema(projection: string, row: z.ZodObject): void {
  if (row._zod?.def.type !== 'object') throw new SetupError(`Expected the row of ${projection} to be a z.object.`);
  for (const [field, schema] of Object.entries<z.ZodType>(row.shape)) {
    if (GIVEN_FIELDS.includes(field)) {
      throw new SetupError(
        `The row of ${projection} declares ${field}, which Tidemark adds to every row. Leave it out.`,
      );
    }
    try {
      z.toJSONSchema(schema);
    } catch (error) {
      throw new SetupError(
        `The field ${field} of ${projection} must be plain JSON, with no transform: ${messageOf(error)}. Use a string, such as dateTime() or money().`,
      );
    }
  }
}

/** Returns a function that makes the fields which have a `.default()`. A row's first event is folded into them. */
export function defaultsOf(row: z.ZodObject): () => Record<string, unknown> {
  const defaulted = Object.entries<z.ZodType>(row.shape).filter(
    ([, schema]) => schema.safeParse(undefined).data !== undefined,
  );
  return () => Object.fromEntries(defaulted.map(([field, schema]) => [field, schema.parse(undefined)]));
}

/** Throws, naming the field, unless the schema takes the row just as it is. */
export function checkAgainstSchema(row: z.ZodObject, data: unknown): void {
  const result = compiled(row).safeParse(data);
  if (!result.success) {
    const { field, problem } = firstIssue(result.error);
    throw new Error(`The row does not fit its schema${field && ` at ${field}`}: ${problem}`);
  }
  const [field] = differences(result.data, data);
  if (field !== undefined) {
    throw new Error(`The row does not fit its schema at ${field}: the schema would drop, add or change that field.`);
  }
}
