import { z } from 'zod';
import { SetupError } from '../../errors.js';
import { identifier } from '../../model/names.js';
import {
  checkReadModel,
  type AnyReadModel,
  type ListDefinition,
  type ReadModel,
  type RowAccess,
  type ScalarField,
} from '../../model/read-model.js';
import { kindOf, unwrap, type SchemaKind } from '../../model/schema-kind.js';
import { aggregateOf } from '../tables/source.js';
import { fieldsNamed, type ColumnNames, type Columns, type Field, type FieldsOf, type Table } from '../tables/table.js';

/** A table within its parent. `value` only carries the type of the field. */
export interface Nested<Value = unknown> {
  readonly table: Table;
  readonly by: readonly Field[];
  readonly many: boolean;
  readonly nest: Nest;
  readonly value?: Value;
}

type Nest = Readonly<Record<string, Nested>>;
type Nothing = Record<never, never>;

type Shape<Declared extends Columns, Children extends Nest> = FieldsOf<Declared> & {
  readonly [Name in keyof Children]: Children[Name] extends Nested<infer Value> ? Value : never;
};

/** The rows whose columns `by` hold the parent's key, in the order of their own keys. */
export function many<Declared extends Columns, Children extends Nest = Nothing>(
  table: Table<Declared>,
  by: NoInfer<ColumnNames<Declared>>,
  nest?: Children,
): Nested<readonly Shape<Declared, NoInfer<Children>>[]> {
  return { table, by: fieldsNamed(table, by), many: true, nest: nest ?? {} };
}

/** The row whose columns `by` hold the parent's key, or null. Of several, it is the one with the lowest key. */
export function one<Declared extends Columns, Children extends Nest = Nothing>(
  table: Table<Declared>,
  by: NoInfer<ColumnNames<Declared>>,
  nest?: Children,
): Nested<Shape<Declared, NoInfer<Children>> | null> {
  return { table, by: fieldsNamed(table, by), many: false, nest: nest ?? {} };
}

/** Where in a document a table's rows go. One table may have several places. */
export interface Place {
  /** Such as `accounts.cards`; empty for the root. */
  readonly path: string;
  readonly field: string;
  readonly table: Table;
  readonly by: readonly Field[];
  readonly many: boolean;
  readonly parent: Place | undefined;
  readonly children: readonly Place[];
}

export interface TableProjection<Data = unknown, Lists = Readonly<Record<string, ListDefinition>>> extends ReadModel<
  Data,
  Lists
> {
  readonly row: z.ZodObject;
  readonly root: Place;
  /** By path, parents first. */
  readonly places: ReadonlyMap<string, Place>;
}

export function isTableProjection(model: AnyReadModel): model is TableProjection {
  return 'places' in model;
}

export function tablesOf({ places }: TableProjection): Table[] {
  return [...new Set([...places.values()].map(({ table }) => table))];
}

function checkLink({ field, table, by }: Place, parent: Table): void {
  if (!/^[A-Za-z]\w*$/.test(field) || parent.fields.some(({ name }) => name === field)) {
    throw new SetupError(`${table.fullName} cannot be nested as "${field}" in ${parent.fullName}. Pick another name.`);
  }
  const typesOf = (fields: readonly Field[]): string => fields.map(({ type }) => type.codec.declared).join(', ');
  if (typesOf(by) !== typesOf(parent.key)) {
    throw new SetupError(
      `Expected ${table.fullName} to be nested by (${typesOf(parent.key)}), the key of ${parent.fullName}; got (${typesOf(by)}).`,
    );
  }
}

function placesFrom(nested: Nested, field: string, parent: Place | undefined): Place[] {
  const children: Place[] = [];
  const { table, by, many } = nested;
  const place = { path: parent?.path ? `${parent.path}.${field}` : field, field, table, by, many, parent, children };
  if (parent) checkLink(place, parent.table);
  const below = Object.entries(nested.nest).map(([name, child]) => placesFrom(child, name, place));
  children.push(...below.map(([child]) => child!));
  return [place, ...below.flat()];
}

/** Text in a key, or in the columns that link a row to its parent, is an id. */
function schemaOf({ table, by, children }: Place): z.ZodObject {
  const columns = table.fields.map((field): [string, z.ZodType] => {
    const { schema, isNullable } = field.type;
    if (![...table.key, ...by].includes(field) || kindOf(unwrap(schema)) !== 'text') return [field.name, schema];
    return [field.name, (isNullable ? identifier().nullable() : identifier()).meta({ ...schema.meta() })];
  });
  const nested = children.map((child): [string, z.ZodType] => [
    child.field,
    child.many ? z.array(schemaOf(child)) : schemaOf(child).nullable(),
  ]);
  return z.object(Object.fromEntries([...columns, ...nested]));
}

const NUMERIC_KINDS: readonly (SchemaKind | undefined)[] = ['int', 'float', 'bigInteger', 'decimal', 'money'];

/** A list with no sort goes by the row's id, which is text and would give 1, 10, 2. So a numeric key becomes its sort. */
function sortedByKey<Lists extends AnyReadModel['lists']>(lists: Lists, { name, type }: Field): Lists {
  if (!NUMERIC_KINDS.includes(kindOf(unwrap(type.schema)))) return lists;
  const sorted = (list: ListDefinition): ListDefinition =>
    Object.keys(list.sort ?? {}).length > 0 ? list : { ...list, sort: { [name]: 'asc' } };
  return Object.fromEntries(Object.entries(lists).map(([listName, list]) => [listName, sorted(list)])) as Lists;
}

/** A projection with one document for each row of `root`, whose id is that row's key. */
export function defineTableProjection<
  Declared extends Columns,
  Children extends Nest = Nothing,
  const Lists extends Readonly<Record<string, ListDefinition<ScalarField<FieldsOf<Declared>>>>> = Nothing,
>(options: {
  readonly name: string;
  /**
   * Raise it when the tables, columns or nesting change. The projector then builds a second generation and switches to
   * it.
   */
  readonly version: number;
  readonly root: Table<Declared>;
  readonly nest?: Children;
  readonly lists?: Lists;
  /** If omitted, whoever passes a field's access rule sees the rows that it returns. */
  readonly access?: NoInfer<RowAccess<ScalarField<FieldsOf<Declared>>>>;
}): TableProjection<Omit<Shape<Declared, Children>, 'id'>, Lists> {
  const { name, version, root, nest = {}, access } = options;
  if (root.key.length > 1) throw new SetupError(`Expected the root of ${name} to have a key of one column.`);
  const places = placesFrom({ table: root, by: [], many: false, nest }, '', undefined);
  const projection = {
    name,
    version,
    access,
    lists: options.lists ?? ({} as Lists),
    follows: [...new Set(places.map(({ table }) => aggregateOf(table.source)))],
    gathers: true,
    row: schemaOf(places[0]!),
    root: places[0]!,
    places: new Map(places.map((place) => [place.path, place])),
  };
  checkReadModel(projection);
  const names = tablesOf(projection).map((table) => `${table.fullName} of ${table.source.name}`);
  const repeated = names.find((table, index) => names.indexOf(table) !== index);
  if (repeated) throw new SetupError(`The projection ${name} has two declarations of ${repeated}. Use one for both.`);
  return { ...projection, lists: sortedByKey(projection.lists, root.key[0]!) };
}
