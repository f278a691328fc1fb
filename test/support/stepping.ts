import { defineEvents, defineProjection } from 'tidemark';
import { stream } from 'tidemark/testing';
import { z } from 'zod';

export const book = defineEvents('book', {
  Shelved: z.object({ shelves: z.array(z.string()), tags: z.array(z.string()), extra: z.unknown().optional() }),
  Tagged: z.object({ shelf: z.string(), tag: z.string() }),
  Read: z.object({}),
});

/** The rows of one book, on which each event runs the next of these steps. */
export function stepping(steps, options = {}) {
  const projection = defineProjection({
    name: 'steps',
    version: 1,
    from: book,
    initial: () => ({}),
    evolve: { Read: (row, _, { version }) => steps[version - 1](row) ?? row },
    ...options,
  });
  const events = steps.map(() => ({ type: 'Read', data: {} }));
  return [projection, [stream(book, 'emma', events)]];
}
