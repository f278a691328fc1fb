import { checkHandlers } from './aggregate.js';
import { SetupError } from './errors.js';
import type { Event, EventMetadata, EventOf, Events } from './events.js';
import { checkReadModel, type ListDefinition, type ReadModel, type RowAccess, type ScalarField } from './read-model.js';
import { isTopic, type Topic } from './topic.js';

/** Returns the new row, or null to remove it. `id` is the row's id. */
type Fold<Data, EventData> = (row: Data, data: EventData, event: EventMetadata, id: string) => Data | null;

/** An entry for an event that belongs to other rows than the one named after its stream. */
interface KeyedFold<Data, EventData> {
  /** The id of the row that the event touches, or of each of them. */
  readonly key: (data: EventData, event: EventMetadata) => string | readonly string[];
  readonly fold: Fold<Data, EventData>;
}

type Evolve<Source, Data> = {
  readonly [Handled in EventOf<Source> as Handled['type']]?:
    Fold<Data, Handled['data']> | KeyedFold<Data, Handled['data']>;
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

export function defineProjection<
  Source extends Events,
  Data extends object,
  const Lists extends Readonly<Record<string, ListDefinition<ScalarField<Data>>>> = Record<never, never>,
>(options: {
  readonly name: string;
  /** Raise it when the fold changes. The projector then builds a second copy and switches to it. */
  readonly version: number;
  readonly from: Source | readonly Source[];
  /** What the first event of a row is folded into. Rows are plain JSON. */
  readonly initial: (id: string) => Data;
  /** When a row gathers several streams, the result must not depend on the order between them. */
  readonly evolve: NoInfer<Evolve<Source, Data>>;
  readonly lists?: Lists;
  /** If omitted, whoever passes a field's access rule sees the rows that it returns. */
  readonly access?: NoInfer<RowAccess<ScalarField<Data>>>;
  /**
   * A second, independently written answer for some of a row's fields, from the events of the streams behind it; null
   * for a row that should not be there. Reconciliation reports where the two differ.
   */
  readonly audit?: NoInfer<(events: readonly EventOf<Source>[], id: string) => Partial<Data> | null>;
  /** For a projection of topics: a JSON topic that gets each changed row, keyed by its id; no value for a removed row. */
  readonly publishTo?: Topic;
}): Projection<Data, Lists> {
  const sources = [options.from].flat() as Events[];
  checkHandlers(`The projection ${options.name}`, sources, options.evolve);
  const entries = Object.entries(
    options.evolve as Record<string, Fold<unknown, unknown> | KeyedFold<unknown, unknown>>,
  );
  const lists = Object.values<ListDefinition>(options.lists ?? {});
  const projection: Projection<Data, Lists> = {
    name: options.name,
    version: options.version,
    lists: options.lists ?? ({} as Lists),
    access: options.access,
    follows: sources.map((source) => source.name),
    publishTo: options.publishTo,
    gathers: sources.length > 1 || sources.some(isTopic) || entries.some(([, entry]) => typeof entry !== 'function'),
    sources,
    handlers: new Map(entries.map(([type, entry]) => [type, typeof entry === 'function' ? { fold: entry } : entry])),
    initial: options.initial,
    listed: lists.flatMap(({ filters = [], sort = {} }) => [...filters, ...Object.keys(sort)]),
    audit: options.audit as Projection['audit'],
  };
  checkReadModel(projection);
  checkSources(projection);
  return projection;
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
