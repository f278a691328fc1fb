import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BENCH = fileURLToPath(new URL('..', import.meta.url));
export const SERVERS = fileURLToPath(new URL('../../.tidemark/bench-servers', import.meta.url));
