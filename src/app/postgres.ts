import { z } from 'zod';
import type { Brokers } from '../kafka/brokers.js';
import type { Clock } from '../consistency/clock.js';
import { SetupError, TidemarkError } from '../errors.js';
import type { Module } from '../model/module.js';
import { Capture, type Addresses } from '../postgres/capture/capture.js';
import type { PostgresSource } from '../postgres/tables/source.js';
import { SqlStore } from '../postgres/commands/sql-store.js';
import { tableBuilder } from '../postgres/documents/table-builder.js';
import { isTableProjection, tablesOf, type TableProjection } from '../postgres/documents/table-projection.js';
import type { Builder } from '../projector/builder.js';
import type { BoardStore } from '../rows/board-store.js';
import { parseEnvironment, type Environment } from './settings.js';

function projectionsOf(modules: readonly Module[]): TableProjection[] {
  return modules.flatMap(({ tableProjections }) => tableProjections).filter(isTableProjection);
}

/** The PostgreSQL databases that these modules read. */
export function sourcesOf(modules: readonly Module[]): PostgresSource[] {
  const sources = projectionsOf(modules).flatMap((projection) => tablesOf(projection).map(({ source }) => source));
  return [...Map.groupBy(new Set(sources), ({ name }) => name)].map(([name, [source, other]]) => {
    if (other) throw new SetupError(`Two sources are named ${name}. Rename one, or share it.`);
    return source!;
  });
}

function readAddresses({ setting }: PostgresSource, module: string, env: Environment): Addresses {
  const error = `expected a postgres:// address. The module ${module} needs it; to run without, name the others in --modules`;
  const schema = z.object({
    [setting]: z.url({ protocol: /^postgres(ql)?$/, error }),
    KAFKA_CONNECT_URL: z.url({ protocol: /^https?$/, error: 'expected an http:// address' }).optional(),
  });
  const values = parseEnvironment(schema, env) as Environment;
  return { postgres: values[setting]!, connect: values.KAFKA_CONNECT_URL };
}

export interface PostgresOptions {
  readonly all: readonly Module[];
  readonly chosen: readonly Module[];
  readonly brokers: Brokers;
  readonly board: BoardStore;
  readonly clock: Clock;
  readonly env: Environment;
  readonly laterEnv: Promise<Environment> | undefined;
}

/** The PostgreSQL side of the chosen modules. With none that has tables it is empty, and needs no setting. */
export class Postgres {
  readonly captures: readonly Capture[];
  readonly builders: readonly Builder[];
  /** Resolves once the servers have addresses, and never if they do not start. */
  readonly addressed: Promise<unknown>;
  private readonly stores: ReadonlyMap<Capture, SqlStore>;
  private env: Environment | undefined;

  constructor(private readonly options: PostgresOptions) {
    const { all, chosen, brokers, board, clock, env, laterEnv } = options;
    this.env = laterEnv ? undefined : env;
    this.addressed = (laterEnv ?? Promise.resolve({})).then(
      (later) => (this.env = { ...env, ...later }),
      () => new Promise(() => undefined),
    );
    // One connector serves every module that reads its source, also those that run elsewhere.
    const tables = [...new Set(projectionsOf(all).flatMap(tablesOf))];
    this.captures = sourcesOf(chosen).map((source) => {
      const own = tables.filter((table) => table.source === source);
      return new Capture(source, own, brokers, () => this.addressesOf(source));
    });
    this.stores = new Map(this.captures.map((capture) => [capture, new SqlStore(capture, clock)]));
    const context = { board, namespacePrefix: brokers.prefix, captureOf: this.captureOf };
    this.builders = projectionsOf(chosen).map((projection) => tableBuilder(projection, context));
  }

  readonly captureOf = (source: PostgresSource): Capture => {
    const capture = this.captures.find((candidate) => candidate.source.name === source.name);
    if (!capture) throw new SetupError(`No running module has a table projection of the source ${source.name}.`);
    return capture;
  };

  storeOf(source: PostgresSource): SqlStore {
    return this.stores.get(this.captureOf(source))!;
  }

  checkSettings(): void {
    if (this.env) for (const { source } of this.captures) this.addressesOf(source);
  }

  /** Runs the work once the servers have addresses, unless the signal aborts first. */
  async whenAddressed(signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    if (signal.aborted) return;
    await Promise.race([this.addressed, new Promise((resolve) => signal.addEventListener('abort', resolve))]);
    if (!signal.aborted) await work();
  }

  async close(): Promise<void> {
    await Promise.all(this.captures.map((capture) => capture.close()));
  }

  private addressesOf(source: PostgresSource): Addresses {
    if (!this.env) throw new TidemarkError('UNAVAILABLE', 'PostgreSQL has not started. Try again.');
    const module = this.options.chosen.find((candidate) => sourcesOf([candidate]).includes(source))!;
    return readAddresses(source, module.name, this.env);
  }
}
