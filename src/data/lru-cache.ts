import { createRequire } from 'node:module';
import type * as library from 'lru-cache';

// Apollo Server loads lru-cache with `require`. If it is imported as well, Jest 30 takes that for a cycle and refuses to
// load Tidemark, in our users' tests too.
export const { LRUCache } = createRequire(import.meta.url)('lru-cache') as typeof library;
export type LRUCache<Key extends NonNullable<unknown>, Value extends NonNullable<unknown>> = library.LRUCache<
  Key,
  Value
>;
