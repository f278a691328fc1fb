import { randomUUID } from 'node:crypto';
import type { mongo } from 'mongoose';
import type { Logger } from 'pino';
import type { System } from '../admin/system.js';
import { DeadLetterTopic } from '../consumer/dead-letters.js';
import { Brokers } from '../kafka/brokers.js';
import { systemClock } from '../consistency/clock.js';
import { selectModules, type Config } from '../model/config.js';
import { notFound } from '../errors.js';
import type { Events } from '../model/events.js';
import type { Module } from '../model/module.js';
import { isTopic } from '../model/topic.js';
import { withOwners } from '../domain/with-owners.js';
import { Cluster, type Database } from '../mongo/cluster.js';
import { Commands } from '../mutations/commands.js';
import { LogStore } from '../mutations/log-store.js';
import { BacklogGuard } from '../outbox/backlog-guard.js';
import { topicOf } from '../outbox/cloud-event.js';
import { Log } from '../outbox/log.js';
import { isSqlCommand } from '../postgres/commands/sql-command.js';
import type { Builder } from '../projector/builder.js';
import { eventBuilder } from '../projector/event-builder.js';
import { topicBuilder } from '../projector/topic-builder.js';
import { Requester } from '../messaging/requester.js';
import { noteDeployment } from '../reactions/starting-point.js';
import { BoardStore } from '../rows/board-store.js';
import { createLogger } from './logger.js';
import { Meters } from './meters.js';
import { Postgres } from './postgres.js';
import { readSettings, type Environment, type Settings } from './settings.js';

export interface EngineOptions {
  readonly config: Config;
  /** The settings, such as `process.env`. */
  readonly env: Environment;
  /** The settings of a PostgreSQL and a Kafka Connect that are still starting. Only their modules wait for them. */
  readonly laterEnv?: Promise<Environment>;
  /** All of the config's if omitted. */
  readonly modules?: readonly string[];
  /** Changes whenever the app's code does. If omitted, snapshots do not outlive the process. */
  readonly codeHash?: string;
  readonly logger?: Logger;
  /** True for a process that runs roles, and so deploys the config's reactions. */
  readonly deploys?: boolean;
  /** Hears of every call to MongoDB. */
  readonly onMongoCommand?: (command: mongo.CommandStartedEvent) => void;
}

/** The parts that all roles share. Making it connects to nothing. */
export class Engine implements System {
  readonly meters = new Meters();
  readonly config: Config;
  readonly env: Environment;
  readonly settings: Settings;
  readonly logger: Logger;
  readonly modules: readonly Module[];
  readonly writeCluster: Cluster;
  readonly readCluster: Cluster;
  readonly brokers: Brokers;
  readonly board: BoardStore;
  readonly deadLetters: DeadLetterTopic;
  readonly logs: ReadonlyMap<string, Log>;
  readonly commands: Commands;
  readonly postgres: Postgres;
  readonly requester: Requester;
  readonly builders: readonly (Builder & { close?(): Promise<void> })[];
  readonly dueDatabases: readonly Database[];
  private readonly logsByAggregate = new Map<string, Log>();
  private readonly guards = new Map<string, BacklogGuard>();

  constructor({
    config,
    env,
    laterEnv,
    modules,
    codeHash = randomUUID(),
    logger,
    deploys,
    onMongoCommand,
  }: EngineOptions) {
    this.config = config;
    this.env = env;
    this.settings = readSettings(env);
    const { writeUri, readUri, prefix, kafka, logLevel } = this.settings;
    this.logger = logger ?? createLogger(logLevel);
    this.modules = selectModules(config, modules);
    this.writeCluster = new Cluster(writeUri, prefix, onMongoCommand);
    this.readCluster = readUri === writeUri ? this.writeCluster : new Cluster(readUri, prefix, onMongoCommand);
    this.brokers = new Brokers(kafka, prefix, this.logger);
    this.board = new BoardStore(this.readCluster.database('tidemark_read'));
    this.deadLetters = new DeadLetterTopic(this.brokers);

    // A consumer fills gaps from the log of the aggregate that it follows, also when that module runs elsewhere.
    const logs = new Map<string, Log>();
    for (const module of config.modules.filter(({ aggregates }) => aggregates.length > 0)) {
      const isOwn = ({ name }: Events): boolean => module.aggregates.some((aggregate) => aggregate.name === name);
      const following = config.modules.filter(({ reactions }) => reactions.some(({ sources }) => sources.some(isOwn)));
      const log = new Log(this.writeDatabase(module), () => this.noteDeployment(deploys ? following : []));
      const guard = new BacklogGuard(log, () => this.relayedAt(log), this.board.clock, this.settings.maxBacklog);
      for (const { name } of module.aggregates) {
        this.logsByAggregate.set(name, log);
        this.guards.set(name, guard);
      }
      if (this.modules.includes(module)) logs.set(module.name, log);
    }
    this.logs = logs;
    const { brokers, board } = this;
    const clock = systemClock;
    this.postgres = new Postgres({ all: config.modules, chosen: this.modules, brokers, board, clock, env, laterEnv });
    const logStore = new LogStore({ logOf: this.logOf, clock, codeHash, logger: this.logger });
    this.commands = new Commands({
      storeOf: (command) => (isSqlCommand(command) ? this.postgres.storeOf(command.source) : logStore),
      logger: this.logger,
      onOutcome: this.meters.onOutcome,
    });
    const everyAggregate = config.modules.flatMap(({ aggregates }) => aggregates);
    const folding = this.modules.flatMap(({ projections }) =>
      projections.map((projection) =>
        projection.sources.some(isTopic)
          ? topicBuilder(projection, config.modules, this)
          : eventBuilder(withOwners(projection, everyAggregate), this.logOf),
      ),
    );
    this.builders = [...folding, ...this.postgres.builders];
    const reacting = this.modules.filter(
      ({ reactions, processors, responders }) => [...reactions, ...processors, ...responders].length > 0,
    );
    this.dueDatabases = [this.board.database, ...reacting.map((module) => this.writeDatabase(module))];
    this.requester = new Requester(this.brokers, this.logger, board.clock);
  }

  readonly logOf = (aggregate: string): Log => {
    const log = this.logsByAggregate.get(aggregate);
    if (log) return log;
    throw notFound(
      `No module has the aggregate "${aggregate}"; expected one of ${[...this.logsByAggregate.keys()].join(', ')}.`,
    );
  };

  /** Everything that the log stored before this time is in Kafka. It is 0 if no such time is known. */
  relayedAt(log: Log): number {
    // A relay publishes the watermarks of all its log's topics together, so any one of them will do.
    for (const [aggregate, own] of this.logsByAggregate) {
      if (own !== log) continue;
      const { at = 0 } = this.board.view.watermark(topicOf(aggregate)) ?? {};
      return at <= this.board.clock.latest() ? at : 0;
    }
    return 0;
  }

  /**
   * Throws `THROTTLED` while the aggregate's outbox is too full. Reactions are never held back, since they finish work.
   */
  readonly checkBacklog = (aggregate: string): void => this.guards.get(aggregate)?.check();

  /** Fixes where these modules' reactions start, unless that has been done before. */
  async noteDeployment(modules: readonly Module[]): Promise<void> {
    await Promise.all(modules.map((module) => noteDeployment(this.writeDatabase(module), module.reactions)));
  }

  writeDatabase(module: Module): Database {
    return this.writeCluster.database(`tidemark_write_${module.name}`);
  }

  async close(): Promise<void> {
    await Promise.all([this.requester.close(), ...this.builders.map(async (builder) => builder.close?.())]);
    await Promise.all([
      this.postgres.close(),
      this.deadLetters.close(),
      this.brokers.close(),
      this.writeCluster.close(),
      this.readCluster.close(),
    ]);
  }
}
