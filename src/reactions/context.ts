import type { Logger } from 'pino';
import type { DeadLetterTopic } from '../consumer/dead-letters.js';
import type { Brokers } from '../kafka/brokers.js';
import type { Aggregate } from '../model/aggregate.js';
import type { ClusterClock } from '../mongo/cluster-clock.js';
import type { Database } from '../mongo/cluster.js';
import type { LogOf } from '../outbox/replay.js';
import type { Ports } from './run-handler.js';

/** What a module's reactions, processors and responders need from the rest of the process. */
export interface ModuleContext {
  /** The module's write database. */
  readonly database: Database;
  readonly brokers: Brokers;
  readonly deadLetters: DeadLetterTopic;
  readonly logger: Logger;
  /** The clock that requests' deadlines are measured by. */
  readonly clock: ClusterClock;
  readonly seriesOf: (topic: string) => number;
}

export interface ReactorContext extends ModuleContext {
  readonly ports: Ports;
  readonly logOf: LogOf;
  /** Every aggregate of the app, since a timer may send a command to any of them. */
  readonly aggregates: readonly Aggregate[];
}

/** Handlers for a consumer that has no history to read, and no due work except dead letters. */
export const TOPIC_ONLY = {
  handleHistory: (): Promise<void> => Promise.resolve(),
  resume: (): Promise<void> => Promise.resolve(),
};
