import type { IncomingMessage } from 'node:http';
import type { ApolloServerPlugin } from '@apollo/server';
import type { Actor } from './actor.js';
import { SetupError } from '../errors.js';
import type { Module } from './module.js';
import { isTopic } from './topic.js';
import { upstreamOf } from './topology.js';

/**
 * The fields that the config's `context` adds to every resolver's context. Declare them once:
 * `declare module 'tidemark' { interface AppContext { locale: string } }`.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- an app merges its own fields into it
export interface AppContext {}

export interface Config {
  readonly modules: readonly Module[];
  /**
   * Apollo Server plugins for `/graphql`. Tidemark's own executor runs operations, so `willResolveField` is never
   * called.
   */
  readonly plugins?: readonly ApolloServerPlugin[];
  /**
   * Adds fields to every resolver's context. It runs once for each operation, and throwing refuses that operation. For
   * a WebSocket, `request` is the one that opened it.
   */
  readonly context?: (caller: {
    actor: Actor;
    request: IncomingMessage;
  }) => (AppContext & object) | Promise<AppContext & object>;
}

function checkUnique(kind: string, things: readonly { name: string }[]): void {
  const names = things.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new SetupError(`Two ${kind} are named ${repeated}. Rename one, or list it once.`);
}

/** The default export of `tidemark.config.ts`. */
export function defineConfig(
  config: object extends AppContext ? Config : Config & Required<Pick<Config, 'context'>>,
): Config {
  const aggregates = config.modules.flatMap((module) => module.aggregates);
  const projections = config.modules.flatMap((module) => module.projections);
  checkUnique('modules', config.modules);
  checkUnique('aggregates', aggregates);
  checkUnique('projections', [...projections, ...config.modules.flatMap((module) => module.tableProjections)]);
  const reactions = config.modules.flatMap((module) => module.reactions);
  const processors = config.modules.flatMap((module) => module.processors);
  checkUnique('reactions', reactions);
  checkUnique('processors', processors);
  checkUnique('providers', [...new Set(config.modules.flatMap((module) => module.providers))]);
  checkUnique(
    'responders',
    config.modules.flatMap(({ responders }) => responders.map(({ request }) => request.topic)),
  );
  // It throws for a topic that feeds itself.
  upstreamOf(config.modules, [...processors.map(({ to }) => to), ...reactions.flatMap(({ publishes }) => publishes)]);

  for (const follower of [...projections, ...reactions]) {
    const { name, sources } = follower;
    const missing = sources.find(
      (source) => !isTopic(source) && !aggregates.some((aggregate) => aggregate.name === source.name),
    );
    if (missing) {
      throw new SetupError(
        `The ${'lists' in follower ? 'projection' : 'reaction'} ${name} follows the aggregate ${missing.name}, which no module has. Add it to a module's aggregates.`,
      );
    }
  }
  return config;
}

/** The modules that `--modules` names, or all of them. */
export function selectModules(config: Config, names: readonly string[] | undefined): readonly Module[] {
  const known = config.modules.map((module) => module.name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new SetupError(`There is no module named "${unknown}"; expected one of ${known.join(', ')}.`);
  }
  return config.modules.filter((module) => names?.includes(module.name) ?? true);
}
