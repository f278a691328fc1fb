import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Folders that need no server. Every other folder, apart from the client, may import them. */
const foundations = {
  data: [],
  concurrency: [],
  limits: [],
  model: ['data'],
  domain: ['model'],
  consistency: ['model'],
};

const engine = {
  mongo: [],
  kafka: [],
  outbox: ['mongo', 'kafka'],
  rows: ['mongo'],
  mutations: ['outbox', 'mongo'],
  consumer: ['kafka', 'mongo', 'outbox'],
  projector: ['consumer', 'outbox', 'rows', 'mongo'],
  reactions: ['consumer', 'mutations', 'kafka', 'mongo'],
  messaging: ['reactions'],
  postgres: ['consumer', 'projector', 'mutations'],
  queries: ['rows', 'mongo'],
  subscriptions: ['queries', 'rows'],
  gateway: [],
  resolvers: ['gateway', 'messaging', 'mutations', 'subscriptions'],
};

/** What each folder of src/ is built on. It may import those folders, and what they are built on. */
const builtOn = {
  ...foundations,
  ...engine,
  admin: Object.keys(engine),
  app: ['admin'],
  'local-servers': [],
  client: [],
  mount: ['app'],
  cli: ['app', 'local-servers'],
  testing: ['app', 'local-servers'],
};

const reach = (folder) => [folder, ...builtOn[folder].flatMap(reach)];

const restrict = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });

const layers = Object.keys(builtOn).map((folder) => {
  // The client runs in browsers, so it shares nothing with the engine.
  const shared = folder === 'client' || folder in foundations ? [] : Object.keys(foundations);
  const allowed = new Set([...shared, ...reach(folder)]);
  const others = Object.keys(builtOn).filter((other) => !allowed.has(other));
  return {
    files: [`src/${folder}/**`],
    rules: restrict(
      { regex: `^(\\.\\./)+(${others.join('|')})/`, message: `${folder}/ may import only ${[...allowed].join(', ')}.` },
      {
        regex: '^tidemark($|/)|/modules/|^(\\.\\./)+index\\.js$',
        message: 'The engine knows no domain and no entry point.',
      },
      ...(folder === 'client' ? [{ regex: '^node:', message: 'The client runs in browsers.' }] : []),
      ...(folder === 'data' ? [] : [{ regex: '^lru-cache$', message: 'Import it from data/lru-cache.js.' }]),
      ...(folder === 'kafka' ? [] : [{ regex: '^kafkajs($|/)', message: 'Only kafka/ imports kafkajs.' }]),
    ),
  };
});

export default defineConfig(
  { ignores: ['**/dist/', '.tidemark/', 'coverage/', '**/*.generated.ts'] },
  { languageOptions: { globals: globals.node } },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['src/**/*.ts', 'modules/**/*.ts'],
    ignores: ['modules/orders/shop/**'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/unbound-method': 'off',
      // It mistakes BSON timestamps for objects that get printed.
      '@typescript-eslint/no-base-to-string': 'off',
    },
  },
  layers,
  {
    files: ['modules/**'],
    rules: restrict({
      regex: '/(src|dist)/|^kafkajs|^mongoose',
      message: "Modules import only tidemark's public entry points.",
    }),
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
