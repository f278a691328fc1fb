import type { z } from 'zod';
import { SetupError } from '../errors.js';

/** A module's own setting. It is read from the environment and checked at start, like Tidemark's. */
export interface Setting<Value = unknown> {
  readonly name: string;
  readonly schema: z.ZodType<Value>;
}

/** The schema gets text, or undefined when the setting is not set. */
export function defineSetting<Value>(name: string, schema: z.ZodType<Value>): Setting<Value> {
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw new SetupError(
      `Expected a setting's name to be that of an environment variable; got ${JSON.stringify(name)}.`,
    );
  return { name, schema };
}
