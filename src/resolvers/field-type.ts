import { isScalarType } from 'graphql';
import {
  createUnionType,
  Field,
  Float,
  ID,
  InputType,
  Int,
  ObjectType,
  registerEnumType,
  type ClassType,
} from 'type-graphql';
import type { z } from 'zod';
import { SetupError } from '../errors.js';
import { kindOf, unwrap, type Unwrapped, type SchemaKind } from '../model/schema-kind.js';
import { namedClass, prototypeOf } from './classes.js';
import { BigInteger, DateTime, Day, Decimal, Money } from './scalars.js';
import { constantCase, isGraphQLName, pascalCase } from './type-names.js';

const SCALARS: Record<Exclude<SchemaKind, 'enum'>, object> = {
  id: ID,
  money: Money,
  decimal: Decimal,
  bigInteger: BigInteger,
  dateTime: DateTime,
  date: Day,
  text: String,
  int: Int,
  float: Float,
  boolean: Boolean,
};

/** Where a schema stands in the GraphQL schema. */
export interface Position {
  readonly side: 'in' | 'out';
  /** For an object, enum or union that has no `title`, without the ending `Input`. */
  readonly name: string;
  /** Such as `Order.items`, for errors. */
  readonly path: string;
}

export function positionOf(field: string, { side, name, path }: Position): Position {
  return { side, name: name + pascalCase(field), path: `${path}.${field}` };
}

function noForm(
  { path }: Position,
  what: string,
  advice = 'Use another type, or name a scalar for it with .meta({ scalar }).',
): SetupError {
  return new SetupError(`${path} is ${what}, which has no GraphQL form. ${advice}`);
}

/** One type for each schema and title, however many fields use it. */
const made = new WeakMap<object, Map<string, object>>();

function once<Type extends object>(
  { definition, core }: Unwrapped,
  side: string,
  make: () => Type,
  fill?: (type: Type) => void,
): Type {
  const [types, key] = [made.get(definition) ?? new Map<string, object>(), `${side} ${core.meta()?.title}`];
  if (types.has(key)) return types.get(key) as Type;
  const type = make();
  // Before its fields, which may lead back to it.
  made.set(definition, types.set(key, type));
  try {
    fill?.(type);
  } catch (error) {
    types.delete(key);
    throw error;
  }
  return type;
}

/** A schema with a `title` is a type of its own, which its description is then about. */
function namingOf({ core }: Unwrapped, position: Position): { name: string; description?: string } {
  const { title, description } = core.meta() ?? {};
  return title === undefined ? { name: position.name } : { name: title, description };
}

function enumType(schema: Unwrapped, entries: Record<string, unknown>, position: Position): object {
  return once(schema, 'both', () => {
    const values: Record<string, unknown> = {};
    // A TypeScript enum of numbers also maps each number back to its name.
    for (const [key, value] of Object.entries(entries).filter(([, to]) => typeof entries[to as string] !== 'number')) {
      const name = constantCase(key);
      if (!isGraphQLName(name) || name in values) {
        throw noForm(position, `an enum with the value "${key}"`, "Name the values, as in z.enum({ FIRST: '1st' }).");
      }
      values[name] = value;
    }
    registerEnumType(values, namingOf(schema, position));
    return values;
  });
}

function classType(schema: Unwrapped, shape: z.core.$ZodShape, given: Position): ClassType {
  const { name, description } = namingOf(schema, given);
  const position = { ...given, name: given.side === 'in' ? name.replace(/Input$/, '') : name };
  if (Object.keys(shape).length === 0) throw noForm(position, 'an object with no fields');
  const make = (): ClassType => namedClass(given.side === 'in' ? `${position.name}Input` : name);
  return once(schema, given.side, make, (target) => {
    (given.side === 'in' ? InputType : ObjectType)(target.name, { description })(target);
    declareFields(target, shape, position);
  });
}

function unionType(schema: Unwrapped, options: readonly z.core.$ZodType[], position: Position): object {
  const { discriminator } = schema.definition as { discriminator?: string };
  if (position.side === 'in') throw noForm(position, 'a union in an input', 'Give each case a mutation or a field.');
  if (!discriminator) throw noForm(position, 'a union with no discriminator', 'Use z.discriminatedUnion or z.enum.');
  return once(schema, 'out', () => {
    const naming = namingOf(schema, position);
    const cases = new Map<unknown, ClassType>();
    for (const option of options) {
      const [member, tags] = [unwrap(option as z.ZodType), [...option._zod.propValues![discriminator]!]];
      if (member.definition.type !== 'object') throw noForm(position, 'a union within a union');
      const name = naming.name + pascalCase(String(tags[0]));
      for (const tag of tags) cases.set(tag, classType(member, member.definition.shape, { ...position, name }));
    }
    const types = (): ClassType[] => [...new Set(cases.values())];
    const resolveType = (value: object): ClassType | undefined => cases.get(Reflect.get(value, discriminator));
    return createUnionType({ ...naming, types, resolveType });
  });
}

function namedType(schema: Unwrapped, position: Position): object {
  const { definition } = schema;
  const kind = kindOf(schema);
  const scalar = schema.layers.map((layer) => layer.meta()?.scalar).find(isScalarType);
  if (scalar) return scalar;
  if (definition.type === 'enum') return enumType(schema, definition.entries, position);
  if (definition.type === 'object') return classType(schema, definition.shape, position);
  if (definition.type === 'union') return unionType(schema, definition.options, position);
  if (kind === undefined || kind === 'enum') throw noForm(position, `of the zod type ${definition.type}`);
  return SCALARS[kind];
}

/** What a list holds, however deep, or the schema itself if it is no list. */
export function itemOf(schema: z.ZodType, side: Position['side']): Unwrapped & { depth: number; hasGaps: boolean } {
  let [item, depth, hasGaps] = [unwrap(schema, side), 0, false];
  for (; item.definition.type === 'array'; depth++) {
    item = unwrap(item.definition.element as z.ZodType, side);
    hasGaps ||= item.isNullable || item.isOptional;
  }
  return { ...item, depth, hasGaps };
}

/** Declares one field from its schema. `type` takes the place of the one that would be made of what the field holds. */
export function declareField(
  target: ClassType,
  field: string,
  schema: z.ZodType,
  parent: Position,
  type?: object,
): void {
  const position = positionOf(field, parent);
  if (!isGraphQLName(field)) throw noForm(position, 'a name with other than letters, digits and underscores');
  const { layers, isNullable, isOptional } = unwrap(schema, position.side);
  const item = itemOf(schema, position.side);
  let reference: unknown = type ?? namedType(item, position);
  for (let level = 0; level < item.depth; level++) reference = [reference];

  const notes = layers.map((layer) => layer.meta() ?? {}).filter(({ title }) => title === undefined);
  const { description, deprecated, deprecationReason } = Object.assign({}, ...notes.reverse()) as z.GlobalMeta;
  const mayBeAbsent = isNullable || isOptional;
  Field(() => reference as object, {
    nullable: item.hasGaps ? (mayBeAbsent ? 'itemsAndList' : 'items') : mayBeAbsent,
    description,
    deprecationReason: (deprecationReason as string | undefined) ?? (deprecated ? 'No longer supported' : undefined),
  })(prototypeOf(target), field);
}

export function declareFields(target: ClassType, shape: z.core.$ZodShape, position: Position): void {
  for (const [field, schema] of Object.entries(shape)) declareField(target, field, schema as z.ZodType, position);
}

/** The fields of a schema that must be an object. */
export function shapeOf(schema: z.ZodType, { side, path }: Position): Record<string, z.ZodType> {
  const { definition } = itemOf(schema, side);
  if (definition.type === 'object') return definition.shape as Record<string, z.ZodType>;
  throw new SetupError(`Expected the schema of ${path} to be a z.object; got the zod type ${definition.type}.`);
}
