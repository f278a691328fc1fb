import { z } from 'zod';
import { versionsOf, type Events } from '../model/events.js';
import type { JsonSchema } from './schema-change.js';

/** What the data of each version of each event may look like, named `<aggregate>/<type>.v<dataversion>`. */
export function eventJsonSchemas(source: Events): { name: string; schema: JsonSchema }[] {
  return Object.keys(source.events).flatMap((type) =>
    versionsOf(source, type)!.schemas.map((schema, index) => ({
      name: `${source.name}/${type}.v${index + 1}`,
      // As input, so that a field with a default is optional: events from before it was added lack it.
      schema: z.toJSONSchema(schema, { io: 'input' }) as JsonSchema,
    })),
  );
}
