import { Field, ID, ObjectType, type ClassType } from 'type-graphql';
import type { z } from 'zod';
import { Access, type AccessRule } from './access/access.js';
import { SetupError } from '../errors.js';
import type { AnyReadModel, ReadModel, Row } from '../model/read-model.js';
import { connectionOf, RowType } from './row-types.js';
import { namedClass, prototypeOf, resolveWith } from './classes.js';
import { declareField, itemOf, shapeOf, type Position } from './field-type.js';

type Keys<Value> = keyof Value & string;

/** The fields whose type is this, apart from null. */
type FieldsHolding<Value, Held> = {
  [Name in Keys<Value>]: NonNullable<Value[Name]> extends Held ? Name : never;
}[Keys<Value>];

type ItemOf<Value> = Value extends readonly (infer Item)[] ? ItemOf<Item> : NonNullable<Value>;

/** What documents a field. */
export interface Notes {
  readonly description?: string;
  readonly deprecationReason?: string;
}

/** A row type, or a function that returns one which is declared further down. */
export type RowTypeReference = { readonly projection: object } | (() => void);

export interface ObjectTypeOptions<Value> {
  readonly description?: string;
  /** The fields that callers may select. One that holds objects shows them whole; `nest` shows a part. */
  readonly expose: readonly Keys<Value>[];
  /** Fields that give other rows: their type, and the field of this object that holds their id, or a list of ids. */
  readonly refer?: Readonly<
    Record<string, readonly [RowTypeReference, FieldsHolding<Value, string | readonly string[]>, Notes?]>
  >;
  /** Rules for single fields. */
  readonly access?: { readonly [Name in Keys<Value>]?: AccessRule };
}

/** A type-graphql class, which `@Query`, `@Field` and `@Resolver` take like any other. */
export interface ObjectClass<Value extends object> extends ClassType<Value> {
  /** Exposes a field that holds an object or a list of them, as a type with options of its own. */
  nest<Name extends FieldsHolding<Value, object>>(
    field: Name,
    typeName: string,
    options: ObjectTypeOptions<ItemOf<Value[Name]>>,
  ): ObjectClass<ItemOf<Value[Name]> & object>;
}

export interface RowClass<Data = unknown, Lists = unknown> extends ObjectClass<Row<Data>> {
  readonly projection: ReadModel<Data, Lists> & { readonly row: z.ZodObject };
  readonly exposed: readonly string[];
  /** `<name>Connection`, the type of a page. */
  readonly connection: ClassType;
}

/** What is known of any row type when it is used. */
export interface AnyRowClass extends ClassType {
  readonly projection: AnyReadModel & { readonly row: z.ZodObject };
  readonly exposed: readonly string[];
  readonly connection: ClassType;
}

export function rowClassOf(reference: RowTypeReference, path: string): AnyRowClass {
  const type = ('projection' in reference ? reference : reference()) as Partial<AnyRowClass> | undefined;
  if (type?.projection) return type as AnyRowClass;
  throw new SetupError(`Expected ${path} to refer to a type that objectType has made of a projection.`);
}

/** Declares a field that reads rows by their ids. The reader batches them, and holds each to its projection's rule. */
export function declareReference(
  target: ClassType,
  field: string,
  reference: RowTypeReference,
  idsOf: (root: never) => string | readonly string[] | null | undefined,
  { isList = false, ...notes }: Notes & { isList?: boolean } = {},
): void {
  let known: AnyRowClass | undefined;
  const type = (): AnyRowClass => (known ??= rowClassOf(reference, `${target.name}.${field}`));
  const nullable = isList ? 'itemsAndList' : true;
  Field(() => (isList ? [type()] : type()), { nullable, ...notes })(prototypeOf(target), field);
  resolveWith(target, field, (root, _, { read }) => {
    const [ids, { projection }] = [idsOf(root), type()];
    if (ids == null) return null;
    return typeof ids === 'string' ? read.row(projection, ids) : Promise.all(ids.map((id) => read.row(projection, id)));
  });
}

type Options = ObjectTypeOptions<Record<string, string>>;

function declareObject(name: string, schema: z.ZodType, options: Options, isRow = false): ClassType {
  const { description, expose, refer = {}, access = {} } = options;
  const position: Position = { side: 'out', name, path: name };
  const shape = shapeOf(schema, position);
  const target = namedClass(name);
  const schemaOf = (field: string): z.ZodType => {
    if (Object.hasOwn(shape, field)) return shape[field]!;
    throw new SetupError(`${name} has no field ${field}; expected one of ${Object.keys(shape).join(', ')}.`);
  };

  ObjectType(name, { description, implements: isRow ? RowType : undefined })(target);
  if (isRow) Field(() => ID)(prototypeOf(target), 'id');
  const isGiven = (field: string): boolean => isRow && ['id', 'lastAppliedVersion', 'revision'].includes(field);
  for (const field of expose) if (!isGiven(field)) declareField(target, field, schemaOf(field), position);
  for (const [field, [type, key, notes]] of Object.entries(refer)) {
    if (expose.includes(field)) throw new SetupError(`${name}.${field} is both exposed and a reference. Keep one.`);
    const isList = !isGiven(key) && itemOf(schemaOf(key), 'out').depth > 0;
    declareReference(target, field, type, (root: Record<string, string>) => root[key], { isList, ...notes });
  }
  for (const [field, rule] of Object.entries(access)) Access(rule!)(prototypeOf(target), field);

  const nest = (field: string, typeName: string, own: Options): ClassType => {
    if (expose.includes(field)) throw new SetupError(`${name}.${field} is both exposed whole and nested. Keep one.`);
    const type = declareObject(typeName, schemaOf(field), own);
    declareField(target, field, schemaOf(field), position, type);
    return type;
  };
  return Object.assign(target, { nest });
}

/**
 * The GraphQL type of a projection's rows, which also has `id`, `lastAppliedVersion` and `revision`; or that of any
 * other object with a schema. Types, descriptions and deprecations come from the schema.
 */
export function objectType<Data, Lists>(
  name: string,
  projection: ReadModel<Data, Lists> & { readonly row: z.ZodObject },
  options: NoInfer<ObjectTypeOptions<Data & { id: string }>>,
): RowClass<Data, Lists>;
export function objectType<Value extends object>(
  name: string,
  schema: z.ZodType<Value>,
  options: NoInfer<ObjectTypeOptions<Value>>,
): ObjectClass<Value>;
export function objectType(name: string, source: object, options: object): ClassType {
  if ('_zod' in source) return declareObject(name, source as z.ZodType, options as Options);
  const projection = source as AnyReadModel;
  if (!projection.row) {
    throw new SetupError(
      `The type ${name} is made from the schema of its rows. Give the projection ${projection.name} a row.`,
    );
  }
  const target = declareObject(name, projection.row, options as Options, true);
  const connection = connectionOf(name, () => target);
  return Object.assign(target, { projection, connection, exposed: (options as Options).expose });
}
