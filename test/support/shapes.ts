import type { ListDefinition } from 'tidemark';
import { z } from 'zod';
import type { AnyReadModel } from '../../src/model/read-model.js';

/** A projection with only what its shape and its sort keys depend on. With no fields, it has no `row`. */
export function modelOf(
  fields: z.ZodRawShape | undefined,
  lists: Record<string, ListDefinition> = {},
  version = 1,
): AnyReadModel {
  const row = fields && z.object(fields);
  return { name: 'wines', version, row, lists, access: undefined, follows: [], gathers: false };
}
