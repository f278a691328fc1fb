import type { z } from 'zod';
import { checkHandlers } from './aggregate.js';
import { SetupError } from '../errors.js';
import type { Event, EventMetadata, EventOf, Events } from './events.js';
import type { Complaint, KeepsLiterals, Misspelt } from './fold-types.js';
import {
  checkReadModel,
  type ListDefinition,
  type ReadModel,
  type RowAccess,
  type Scalar,
  type ScalarField,
} from './read-model.js';
import { checkRowSchema, defaultsOf } from './row-schema.js';
import { isTopic, type Topic } from './topic.js';

/** Returns the new row, or null to remove it. `id` is the row's id. */
type Fold<Data, EventData, Result = Data> = (
  row: Data,
  data: EventData,
  event: EventMetadata,
  id: string,
) => Result | null;

/** An entry for an event that belongs to other rows than the one named after its stream. */
interface KeyedFold<Data, EventData, Result = Data> {
  /** The id of the row that the event touches, or of each of them. */
  readonly key: (data: EventData, event: EventMetadata) => string | readonly string[];
  readonly fold: Fold<Data, EventData, Result>;
}

type Entry<Data, EventData, Result> = Fold<Data, EventData, Result> | KeyedFold<Data, EventData, Result>;

type Evolve<Source, Data, Result = Data> = {
  readonly [Type in EventOf<Source>['type']]?: Entry<Data, Extract<EventOf<Source>, { type: Type }>['data'], Result>;
};

export interface Projection<Data = unknown, Lists = Readonly<Record<string, ListDefinition>>> extends ReadModel<
  Data,
  Lists
> {
  readonly sources: readonly Events[];
  readonly handlers: ReadonlyMap<string, Partial<KeyedFold<unknown, unknown>> & { fold: Fold<unknown, unknown> }>;
  readonly initial: (id: string) => Data;
  /** The fields that its lists sort or filter on. */
  readonly listed: readonly string[];
  readonly publishTo: Topic | undefined;
  readonly audit: ((events: readonly Event[], id: string) => object | null) | undefined;
}

type DataOf<Row, Initial> = Row extends z.ZodObject ? z.output<Row> : Initial;

interface ProjectionOptions<Source, Row, Initial, Folds, Lists, Data = DataOf<Row, Initial>> {
  readonly name: string;
  /**
   * Raise it when the row, a list or a fold changes. The projector then builds a new generation and switches to it. An app
   * does not start with a changed row or list and the same version; a changed fold cannot be seen.
   */
  readonly version: number;
  readonly from: Source | readonly Source[];
  /** The schema of a row: plain JSON. It types the folds, and a stream whose fold gives anything else is parked. */
  readonly row?: Row;
  /**
   * What a row's first event is folded into, on top of the defaults in `row`. With no `row` it is required, and gives the
   * rows' type.
   */
  readonly initial?: (id: string) => Row extends z.ZodObject ? Partial<z.output<Row>> : Initial;
  /** When a row gathers several streams, the result must not depend on the order between them. */
  readonly evolve: Folds;
  readonly lists?: Lists & NoInfer<Readonly<Record<string, ListDefinition<ScalarField<Data>>>>>;
  /** If omitted, whoever passes a field's access rule sees the rows that it returns. */
  readonly access?: NoInfer<RowAccess<ScalarField<Data>>>;
  /**
   * A second, independently written answer for some of a row's fields, from the events of the streams behind it; null
   * for a row that should not be there. Reconciliation reports where the two differ.
   */
  readonly audit?: NoInfer<(events: readonly EventOf<Source>[], id: string) => Partial<Data> | null>;
  /** For a projection of topics: a JSON topic that gets each changed row, keyed by its id; no value for a removed row. */
  readonly publishTo?: Topic;
}

export function defineProjection<
  Source extends Events,
  Folds extends Evolve<Source, DataOf<Row, Initial>>,
  Row extends z.ZodObject | undefined = undefined,
  Initial extends object = never,
  const Lists extends Readonly<Record<string, ListDefinition>> = Record<never, never>,
>(
  options: ProjectionOptions<Source, Row, Initial, Folds, Lists> &
    NoInfer<
      Complaint<
        [DataOf<Row, Initial>] extends [never]
          ? 'Give the projection a row'
          : Misspelt<Folds, Source, Row extends z.ZodObject ? z.output<Row> : unknown>
      >
    >,
): Projection<DataOf<Row, Initial>, Lists> & { readonly row: Row };
// The compiler reads an `initial` that takes the id only after it has settled the folds' types in the signature above.
export function defineProjection<
  Source extends Events,
  Data extends object = Record<string, Scalar>,
  const Lists extends Readonly<Record<string, ListDefinition>> = Record<never, never>,
>(
  options: ProjectionOptions<
    Source,
    undefined,
    Data,
    Evolve<Source, NoInfer<Data>, NoInfer<Data> | KeepsLiterals>,
    Lists
  > & { readonly initial: unknown },
): Projection<Data, Lists>;
export function defineProjection(given: object): object {
  const options = given as ProjectionOptions<Events, z.ZodObject | undefined, object, object, Projection['lists']>;
  const sources: Events[] = [options.from].flat();
  checkHandlers(`The projection ${options.name}`, sources, options.evolve);
  const entries = Object.entries(
    options.evolve as Record<string, Fold<unknown, unknown> | KeyedFold<unknown, unknown>>,
  );
  const lists = Object.values<ListDefinition>(options.lists ?? {});
  const projection: Projection = {
    name: options.name,
    version: options.version,
    lists: options.lists ?? {},
    access: options.access,
    follows: sources.map((source) => source.name),
    publishTo: options.publishTo,
    gathers: sources.length > 1 || sources.some(isTopic) || entries.some(([, entry]) => typeof entry !== 'function'),
    sources,
    handlers: new Map(entries.map(([type, entry]) => [type, typeof entry === 'function' ? { fold: entry } : entry])),
    row: options.row,
    initial: initialOf(options),
    listed: lists.flatMap(({ filters = [], sort = {} }) => [...filters, ...Object.keys(sort)]),
    audit: options.audit,
  };
  checkReadModel(projection);
  checkSources(projection);
  return projection;
}

function initialOf({
  name,
  row,
  initial,
}: {
  name: string;
  row?: z.ZodObject;
  initial?: (id: string) => object;
}): (id: string) => object {
  if (!row) {
    if (initial) return initial;
    throw new SetupError(`The projection ${name} needs a row, the schema of its rows.`);
  }
  checkRowSchema(name, row);
  const defaults = defaultsOf(row);
  return initial ? (id) => ({ ...defaults(), ...initial(id) }) : defaults;
}

function checkSources({ name, sources, audit, publishTo }: Projection<unknown, unknown>): void {
  const topics = sources.filter(isTopic).length;
  if (topics > 0 && topics < sources.length) {
    throw new SetupError(
      `The projection ${name} follows both aggregates and topics, of which only one has a log. Split it.`,
    );
  }
  if (topics > 0 && audit)
    throw new SetupError(`The projection ${name} follows topics, which have no log to audit it against.`);
  if (topics === 0 && publishTo) {
    throw new SetupError(
      `The projection ${name} follows aggregates, so it cannot have publishTo. Publish from a reaction.`,
    );
  }
}
