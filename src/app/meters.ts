import { Counter, Histogram, Registry } from 'prom-client';
import type { AnyCommand } from '../model/aggregate.js';
import { ERROR_CODES } from '../errors.js';

const KNOWN_CODES = new Set<string>([
  ...ERROR_CODES,
  'BAD_REQUEST',
  'GRAPHQL_PARSE_FAILED',
  'GRAPHQL_VALIDATION_FAILED',
  'INTERNAL_SERVER_ERROR',
]);

/** The metrics that are counted as things happen. No label's value comes from a caller. */
export class Meters {
  readonly registry = new Registry();

  private readonly operations = new Histogram({
    name: 'tidemark_operation_seconds',
    help: 'GraphQL operations that were run, and how long each took.',
    labelNames: ['type'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [this.registry],
  });

  private readonly errors = new Counter({
    name: 'tidemark_errors_total',
    help: 'Errors that callers were sent.',
    labelNames: ['code'],
    registers: [this.registry],
  });

  private readonly commands = new Counter({
    name: 'tidemark_commands_total',
    help: "Commands, by outcome: stored, replayed, or an error's code.",
    labelNames: ['aggregate', 'command', 'outcome'],
    registers: [this.registry],
  });

  readonly onOperation = (type: string, seconds: number): void => this.operations.observe({ type }, seconds);

  readonly onError = (code: string): void => this.errors.inc({ code: KNOWN_CODES.has(code) ? code : 'OTHER' });

  readonly onOutcome = ({ aggregate, name }: AnyCommand, outcome: string): void =>
    this.commands.inc({ aggregate: aggregate.name, command: name, outcome });
}
