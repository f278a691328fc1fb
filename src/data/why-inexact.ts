import { z } from 'zod';
import { differences, WHOLE_ROW } from './differences.js';
import { describe, findIn, oddityOf } from './plain-json.js';

const ANYTHING = z.unknown();

/**
 * Why a reader who passes a value's JSON text through the schema would get something else than the writer meant, or
 * undefined if it would get the same. A date under `z.coerce.date()` comes back, and one under `z.unknown()` does not.
 */
export function whyInexact(value: unknown, schema: z.ZodType = ANYTHING): string | undefined {
  const found = value === undefined ? undefined : findIn(value, oddityOf);
  if (!found) return undefined;
  try {
    const [field] = differences(schema.parse(value), schema.parse(JSON.parse(JSON.stringify(value))));
    if (field === undefined) return undefined;
    if (field !== WHOLE_ROW) return `JSON would change it at ${field}`;
  } catch {
    // The value has no JSON text, or that text does not fit.
  }
  return `JSON cannot hold ${describe(found)}`;
}
