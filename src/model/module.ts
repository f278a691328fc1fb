import type { Aggregate, AnyCommand } from './aggregate.js';
import { checkName } from './names.js';
import type { Processor } from './processor.js';
import type { Projection } from './projection.js';
import type { Provider } from './provider.js';
import type { Reaction } from './reaction.js';
import type { AnyReadModel } from './read-model.js';
import type { Responder } from './request.js';
import type { Setting } from './setting.js';

/** A type-graphql resolver class. */
export type ResolverClass = abstract new (...parameters: never[]) => object;

/** A tab that GraphQL Playground opens with. */
export interface Example {
  readonly name: string;
  readonly query: string;
  readonly variables?: object;
}

export interface Module {
  readonly name: string;
  readonly aggregates: readonly Aggregate[];
  readonly projections: readonly Projection[];
  /** Made with `defineTableProjection`, from `tidemark/postgres`. */
  readonly tableProjections: readonly AnyReadModel[];
  readonly reactions: readonly Reaction[];
  readonly processors: readonly Processor[];
  readonly responders: readonly Responder[];
  /** Those that its reactions call. */
  readonly providers: readonly Provider[];
  /** Those that its reactions read. */
  readonly settings: readonly Setting[];
  readonly resolvers: readonly ResolverClass[];
  readonly examples: readonly Example[];
  /** Folders of built pages, by the path that serves each, such as `/shop`. */
  readonly pages: Readonly<Record<string, URL>>;
  /** Commands that `tidemark dev` sends once. */
  readonly demoData: readonly AnyCommand[];
}

/** A part of an app, with a write database of its own. */
export function defineModule(options: Pick<Module, 'name'> & Partial<Module>): Module {
  checkName('module', options.name);
  const empty = {
    aggregates: [],
    projections: [],
    tableProjections: [],
    reactions: [],
    processors: [],
    responders: [],
    providers: [],
    settings: [],
    resolvers: [],
    examples: [],
    pages: {},
    demoData: [],
  };
  return { ...empty, ...options };
}
