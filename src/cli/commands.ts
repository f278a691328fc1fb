import type { Command } from 'commander';

export interface LazyCommand {
  readonly name: string;
  readonly description: string;
  load(): Promise<Command>;
}

/** Only the one that is run is loaded, since most need the whole engine and that takes seconds. */
export const COMMANDS: readonly LazyCommand[] = [
  {
    name: 'dev',
    description:
      'start the local servers that no setting replaces, the stand-in providers and the app, for development',
    load: async () => (await import('./run.js')).devCommand(),
  },
  {
    name: 'start',
    description: 'run the app in production, on the servers that the settings name',
    load: async () => (await import('./run.js')).startCommand(),
  },
  {
    name: 'servers',
    description: 'run the local MongoDB, Kafka, PostgreSQL and Kafka Connect',
    load: async () =>
      (await import('./servers.js')).serversCommand(async (modules) => (await import('./run.js')).serversFor(modules)),
  },
  {
    name: 'status',
    description: "show each projection's lag, parked streams and drift, and each outbox's backlog",
    load: async () => (await import('./status.js')).statusCommand(),
  },
  {
    name: 'rebuild',
    description: 'build a new generation of a projection from the log, and switch to it',
    load: async () => (await import('./rebuild.js')).rebuildCommand(),
  },
  {
    name: 'reconcile',
    description: 'compare rows with the log; exits 1 on drift that it leaves',
    load: async () => (await import('./reconcile.js')).reconcileCommand(),
  },
  {
    name: 'dead-letters',
    description: 'parked streams, and records that could not be used',
    load: async () => (await import('./dead-letters.js')).deadLettersCommand(),
  },
  {
    name: 'connector',
    description: "manage the Debezium connectors of PostgreSQL's tables",
    load: async () => (await import('./connector.js')).connectorCommand(),
  },
  {
    name: 'restored',
    description:
      'after the write databases were restored, and with the app stopped: start a new epoch and build the rows again',
    load: async () => (await import('./restored.js')).restoredCommand(),
  },
  {
    name: 'init',
    description: 'write a small app that depends on this copy of Tidemark',
    load: async () => (await import('./init.js')).initCommand(),
  },
  {
    name: 'schema',
    description: "write the GraphQL schema and the events' JSON Schemas to schema/",
    load: async () => (await import('./schema.js')).schemaCommand(),
  },
  {
    name: 'token',
    description: 'print a token signed with JWT_SECRET, or with the secret that `tidemark dev` made',
    load: async () => (await import('./token.js')).tokenCommand(),
  },
];
