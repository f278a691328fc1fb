// Compiled by types.test.ts, apart from the others, and never run.
import { defineConfig, type Context } from 'tidemark';

declare module 'tidemark' {
  interface AppContext {
    locale: string;
  }
}

defineConfig({ modules: [], context: ({ request }) => ({ locale: request.headers['accept-language'] ?? 'en' }) });
// @ts-expect-error -- the field may be missing
defineConfig({ modules: [], context: ({ request }) => ({ locale: request.headers['accept-language'] }) });
// @ts-expect-error -- nothing gives the field
defineConfig({ modules: [] });

declare const context: Context;
context.locale.toLowerCase();
// @ts-expect-error -- there is no such field
void context.language;
