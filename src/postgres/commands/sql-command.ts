import type { z } from 'zod';
import type { AnyCommand, CommandContext } from '../../model/aggregate.js';
import { SetupError } from '../../errors.js';
import type { Receipt } from '../../mutations/receipt.js';
import type { SendId } from '../../mutations/field-series.js';
import { aggregateOf, type PostgresSource } from '../tables/source.js';

/** Runs a statement in the command's transaction. Every `${value}` goes as a parameter, so text stays text. */
export type Sql = <Row = Record<string, unknown>>(text: TemplateStringsArray, ...values: unknown[]) => Promise<Row[]>;

/** Throws to refuse, which rolls back. What it returns is stored as JSON, so that a repeat gets the same answer. */
type Run<Input, Result> = (sql: Sql, input: Input, context: CommandContext) => Promise<Result>;

/** A command with no events: what it does is one transaction, whose outbox is the write-ahead log. */
export interface SqlCommand<Result = unknown> extends AnyCommand {
  readonly source: PostgresSource;
  readonly run: Run<never, Result>;
}

export interface SqlSent<Result = unknown> {
  readonly receipt: Receipt;
  readonly result: Result;
}

/** The type of a `@Send()` parameter for SQL commands. */
export interface SendSql extends SendId {
  <Result>(command: SqlCommand<Result>): Promise<SqlSent<Result>>;
}

interface Options<Input extends z.ZodType, Result> {
  readonly name: string;
  readonly input: Input;
  readonly run: Run<z.output<Input>, Result>;
}

export function isSqlCommand(candidate: AnyCommand): candidate is SqlCommand {
  return 'source' in candidate;
}

function partsOf<Input extends z.ZodType, Result>(
  source: PostgresSource,
  { name, input, run }: Options<Input, Result>,
  idPrefix: string | undefined,
): Omit<SqlCommand<Result>, 'streamId' | 'input'> {
  if (source.existing) {
    throw new SetupError(`The command ${name} needs a connector of Tidemark's own, and ${source.name} has another.`);
  }
  const aggregate = { name: aggregateOf(source), idPrefix: idPrefix ?? '' };
  return { source, name, run, aggregate, definition: { input, creates: idPrefix !== undefined } };
}

/** A command on the id that the caller gives. Commands on one id run one after another. */
export function sqlCommand<Input extends z.ZodType, Result>(
  source: PostgresSource,
  options: Options<Input, Result>,
): (id: string, input: z.input<Input>) => SqlCommand<Result> {
  const parts = partsOf(source, options, undefined);
  return (streamId, input) => ({ ...parts, streamId, input });
}

/** A command for which the server makes the id. */
export function sqlCreateCommand<Input extends z.ZodType, Result>(
  source: PostgresSource,
  options: Options<Input, Result> & { readonly idPrefix?: string },
): (input: z.input<Input>) => SqlCommand<Result> {
  const parts = partsOf(source, options, options.idPrefix ?? '');
  return (input) => ({ ...parts, streamId: undefined, input });
}
