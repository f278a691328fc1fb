import { notFound } from '../errors.js';
import type { Module } from '../model/module.js';
import type { Database } from '../mongo/cluster.js';
import type { Log } from '../outbox/log.js';
import type { LogOf } from '../outbox/replay.js';
import type { Builder, ProjectorContext } from '../projector/builder.js';

/** What the operations work on: the chosen modules and the servers behind them. */
export interface System extends ProjectorContext {
  readonly modules: readonly Module[];
  readonly builders: readonly Builder[];
  /** By module, for the chosen modules that have aggregates. */
  readonly logs: ReadonlyMap<string, Log>;
  readonly logOf: LogOf;
  /** Every database in which a consumer of these modules keeps due work. */
  readonly dueDatabases: readonly Database[];
}

export function builderNamed({ builders }: System, projection: string): Builder {
  const builder = builders.find(({ model }) => model.name === projection);
  if (builder) return builder;
  const known = builders.map(({ model }) => model.name).join(', ');
  throw notFound(`There is no projection named "${projection}"; expected one of ${known}.`);
}
