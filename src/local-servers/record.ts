import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

const identity = z.object({ pid: z.int().positive(), started: z.string() });

const serverRecord = z.object({
  ports: z.object({ client: z.int(), internal: z.int() }).optional(),
  upstream: z.string().optional(),
  process: identity.optional(),
  /** A holder with no process holds the server until `servers down`. */
  holders: z.array(z.object({ id: z.string(), process: identity.optional() })),
});

/** What is remembered about a server from one caller to the next. */
export type ServerRecord = z.infer<typeof serverRecord>;
export type Holder = ServerRecord['holders'][number];

export function readRecord(folder: string): ServerRecord {
  try {
    return serverRecord.parse(JSON.parse(readFileSync(join(folder, 'server.json'), 'utf8')));
  } catch (error) {
    const damaged = error instanceof SyntaxError || error instanceof z.ZodError;
    if (damaged || (error as NodeJS.ErrnoException).code === 'ENOENT') return { holders: [] };
    throw error;
  }
}

/** Call it under the folder's lock. Readers need none, since the file is replaced whole. */
export function updateRecord(folder: string, change: Partial<ServerRecord>): void {
  const file = join(folder, 'server.json');
  writeFileSync(`${file}.new`, JSON.stringify({ ...readRecord(folder), ...change }, null, 2));
  renameSync(`${file}.new`, file);
}
