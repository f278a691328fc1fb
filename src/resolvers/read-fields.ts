import { Root, type ClassType } from 'type-graphql';
import type { z } from 'zod';
import { SetupError } from '../errors.js';
import { identifier } from '../model/names.js';
import { unwrap } from '../model/schema-kind.js';
import { PageArgs } from './row-types.js';
import type { ListArguments } from '../queries/page-query.js';
import type { Context } from './context.js';
import type { AnyRowClass, RowClass } from './object-type.js';
import { argumentsClass, ruleOver, type FieldOptions, type FieldPlan, type Placement } from './root-field.js';

/** A query or subscription on the rows of `resolversFor`'s type. `types` only carries theirs. */
export interface ReadField<Data, Lists> {
  readonly plan: (placement: Placement) => FieldPlan;
  readonly types?: [Data, Lists];
}

/** A field that `resolversFor` adds to its type. */
export interface RowField {
  readonly planOnRow: (placement: Placement) => FieldPlan;
}

type Arguments = Record<string, string>;

type FiltersOf<List> = List extends { filters: readonly (infer Field)[] } ? Field : never;

interface ListOptions<Data, List> extends FieldOptions<ListArguments<Data, List>> {
  /** The optional filters that callers get. If omitted, they are those of the list's that the type exposes. */
  readonly filters?: readonly FiltersOf<List>[];
  /** Filters that callers must give. */
  readonly required?: readonly FiltersOf<List>[];
}

type AnyListOptions = FieldOptions<never> & { filters?: readonly string[]; required?: readonly string[] };

/** One row by its id, or null. As a subscription it sends that row and then each newer revision. */
export function row<Data, Lists>(
  options: FieldOptions<{ id: string }> & { /** The argument's name, if not `id`. */ readonly id?: string } = {},
): ReadField<Data, Lists> {
  const { id = 'id', access, ...notes } = options;
  return {
    plan: ({ operation, name, type }) => ({
      ...notes,
      returns: () => type,
      nullable: true,
      args: argumentsClass({ [id]: identifier() }, { side: 'in', name: type.name, path: name }),
      access: ruleOver(access, (args: Arguments) => ({ id: args[id]! })),
      resolve:
        operation === 'subscription'
          ? (args: Arguments, { watch }) => watch.row(type.projection, args[id]!)
          : (args: Arguments, { read }) => read.row(type.projection, args[id]!),
    }),
  };
}

function listArguments(
  type: AnyRowClass,
  list: string,
  options: AnyListOptions,
  at: Placement,
  fixed?: string,
): ClassType {
  const { name, lists, row: schema } = type.projection;
  if (!Object.hasOwn(lists, list))
    throw new SetupError(`${at.name} reads the list ${list}, which ${name} does not have.`);
  const declared = lists[list]!.filters ?? [];
  const { required = [], filters = fixed ? [] : declared.filter((field) => type.exposed.includes(field)) } = options;
  const unknown = [...filters, ...required, ...(fixed ? [fixed] : [])].find((field) => !declared.includes(field));
  if (unknown) throw new SetupError(`${at.name} filters on ${unknown}. Add that to the filters of the list ${list}.`);

  const schemaOf = (field: string): z.ZodType => unwrap(schema.shape[field] as z.ZodType).core;
  const shape = Object.fromEntries([
    ...filters.filter((field) => field !== fixed).map((field) => [field, schemaOf(field).optional()] as const),
    ...required.map((field) => [field, schemaOf(field)] as const),
  ]);
  const base = at.operation === 'subscription' ? undefined : PageArgs;
  return argumentsClass(shape, { side: 'in', name: type.name, path: at.name }, base);
}

/** A page of one of the projection's lists. As a subscription it sends the first page's rows, and then each that changes. */
export function list<Data, Lists, Name extends keyof Lists & string>(
  name: Name,
  options?: NoInfer<ListOptions<Data, Lists[Name]>>,
): ReadField<Data, Lists>;
export function list(name: string, given: object = {}): ReadField<unknown, unknown> {
  const options = given as AnyListOptions;
  const { description, deprecationReason, access } = options;
  return {
    plan(placement) {
      const { type, operation } = placement;
      const common = { description, deprecationReason, access, args: listArguments(type, name, options, placement) };
      return operation === 'subscription'
        ? { ...common, returns: () => type, resolve: (args, { watch }) => watch.list(type.projection, name, args) }
        : {
            ...common,
            returns: () => type.connection,
            resolve: (args, { read }) => read.page(type.projection, name, args),
          };
    },
  };
}

/** A field of a row: a page of the rows of another type whose filter `by` holds this row's id. */
export function pageOf<Data, Lists, Name extends keyof Lists & string>(
  type: RowClass<Data, Lists>,
  name: Name,
  options: NoInfer<ListOptions<Data, Lists[Name]> & { readonly by: FiltersOf<Lists[Name]> }>,
): RowField;
export function pageOf(given: object, name: string, options: object): RowField {
  const type = given as AnyRowClass;
  const { by, description, deprecationReason, access } = options as AnyListOptions & { by: string };
  return {
    planOnRow: (placement: Placement): FieldPlan => ({
      description,
      deprecationReason,
      access,
      returns: () => type.connection,
      args: listArguments(type, name, options, placement, by),
      third: Root('id'),
      resolve: (args: object, { read }: Context, id: string) => {
        const ofParent: object = { ...args, [by]: id };
        return read.page(type.projection, name, ofParent);
      },
    }),
  };
}
