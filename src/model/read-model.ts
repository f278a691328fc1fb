import { z } from 'zod';
import { firstIssue, SetupError } from '../errors.js';
import { checkName } from './names.js';

export type Scalar = string | number | boolean | null;

/** The fields of a row that hold a single value, which are the ones that a list can filter or sort on. */
export type ScalarField<Data> = string extends keyof Data
  ? string
  : { [Field in keyof Data & string]: Data[Field] extends Scalar | undefined ? Field : never }[keyof Data & string];

export interface ListDefinition<Field extends string = string> {
  /** Each is optional in a query. Every combination gets an index, so there may be at most three. */
  readonly filters?: readonly Field[];
  /**
   * Numbers and amounts sort by value, instants by time, and text alphabetically, whatever its case and accents. Null
   * is lowest. Ties, and a list with no sort, go by the row's id.
   */
  readonly sort?: Readonly<Partial<Record<Field, 'asc' | 'desc'>>>;
}

/** Who may see a row, wherever in the schema it appears. An admin sees all. */
export interface RowAccess<Field extends string = string> {
  /** The field that holds the `sub` of the row's owner, or `id` when the row's id is that. */
  readonly owner?: Field | 'id';
  /** Roles that see every row. */
  readonly roles?: readonly string[];
}

/** A row as a query returns it. */
export type Row<Data = Record<string, unknown>> = Data & {
  readonly id: string;
  readonly lastAppliedVersion: number;
  readonly revision: string;
};

/** What queries and subscriptions need to know of a projection, whatever feeds it. */
export interface ReadModel<Data = Record<string, unknown>, Lists = Readonly<Record<string, ListDefinition>>> {
  readonly name: string;
  readonly version: number;
  readonly lists: Lists;
  /** The schema of its rows, if it has one. */
  readonly row?: z.ZodObject;
  readonly access: RowAccess | undefined;
  /** The aggregates whose consistency tokens a read waits for. */
  readonly follows: readonly string[];
  /**
   * True when a row can be fed by several streams. Each stream's version is then kept in a checkpoint beside the rows.
   */
  readonly gathers: boolean;
  /** Carries the type of the rows. It has no value. */
  readonly data?: Data;
}

export type AnyReadModel = ReadModel<unknown>;

/** The type of a projection's rows: `RowOf<typeof orders>`. */
export type RowOf<Model> = Model extends ReadModel<infer Data, unknown> ? Row<Data> : never;

const MAX_FILTERS = 3;

/** What a list takes beside its filters. */
export const PAGE_ARGUMENTS: readonly string[] = ['first', 'after'];

/** MongoDB would read a dot as a path, which subscriptions and cursors do not follow. */
const field = z.string().regex(/^[^$.][^.]*$/, 'expected the name of a field of the row, with no dot');
const filter = field.refine((name) => !PAGE_ARGUMENTS.includes(name), 'first and after are the arguments of the page');

/** Strict, since a misspelt key would otherwise leave a list unfiltered or unsorted. */
const declaration = z.object({
  lists: z.record(
    z.string(),
    z.strictObject({
      filters: z
        .array(filter)
        .refine((names) => new Set(names).size === names.length, 'expected each filter once')
        .optional(),
      sort: z.record(field, z.enum(['asc', 'desc'])).optional(),
    }),
  ),
  access: z.strictObject({ owner: z.string().optional(), roles: z.array(z.string()).optional() }).optional(),
});

export function checkReadModel({ name, version, lists, access }: AnyReadModel): void {
  checkName('projection', name);
  if (!Number.isInteger(version) || version < 1) {
    throw new SetupError(`Expected the version of the projection ${name} to be 1 or more; got ${version}.`);
  }
  const { error } = declaration.safeParse({ lists, access });
  if (error) {
    const { field, problem } = firstIssue(error);
    throw new SetupError(`The projection ${name} has a mistake at ${field}. ${problem}`);
  }
  for (const [list, { filters = [] }] of Object.entries(lists)) {
    if (filters.length > MAX_FILTERS) {
      throw new SetupError(
        `The list ${list} of ${name} has ${filters.length} filters; expected at most ${MAX_FILTERS}. Split it in two.`,
      );
    }
  }
}

export function filterFields(model: AnyReadModel): string[] {
  return [...new Set(Object.values(model.lists).flatMap((list) => list.filters ?? []))];
}
