import type { z } from 'zod';

/** What a single value in a row or an input is. It decides the value's GraphQL scalar and its order in a list. */
export type SchemaKind =
  'id' | 'money' | 'decimal' | 'bigInteger' | 'dateTime' | 'date' | 'text' | 'int' | 'float' | 'boolean' | 'enum';

type Definition = z.core.$ZodTypes['_zod']['def'];

/** A schema with its wrappers, such as `.nullable()`, taken off. */
export interface Unwrapped {
  readonly core: z.ZodType;
  readonly definition: Definition;
  /** The schema itself first, and the core last. */
  readonly layers: readonly z.ZodType[];
  readonly isNullable: boolean;
  /** True also for a schema with a default. */
  readonly isOptional: boolean;
}

function innerOf(definition: Definition, side: 'in' | 'out'): z.core.$ZodType | undefined {
  if (definition.type === 'lazy') return definition.getter();
  if (definition.type === 'pipe') return definition[side];
  return 'innerType' in definition && definition.type !== 'promise' ? definition.innerType : undefined;
}

/** Of a transform or a pipe, `side` takes what goes in or what comes out. */
export function unwrap(schema: z.ZodType, side: 'in' | 'out' = 'out'): Unwrapped {
  const layers = [schema];
  const definitionOf = (layer: z.ZodType): Definition => layer._zod.def as Definition;
  for (let inner; (inner = innerOf(definitionOf(layers.at(-1)!), side));) layers.push(inner as z.ZodType);
  const core = layers.at(-1)!;
  return {
    core,
    definition: definitionOf(core),
    layers,
    isNullable: layers.some((layer) => definitionOf(layer).type === 'nullable'),
    isOptional: (side === 'in' ? schema._zod.optin : schema._zod.optout) !== undefined,
  };
}

/**
 * Kinds are not kept in zod's metadata, which would end up in the JSON Schemas of events. They are keyed by the
 * schema's last check, since checks carry over through `.refine()` and the like.
 */
const kinds = new WeakMap<object, SchemaKind>();

export function withKind<Schema extends z.ZodType>(kind: SchemaKind, schema: Schema): Schema {
  kinds.set(schema._zod.def.checks!.at(-1)!, kind);
  return schema;
}

/** The kind of an unwrapped schema, or undefined for one that is not a single value. */
export function kindOf({ definition }: Pick<Unwrapped, 'definition'>): SchemaKind | undefined {
  const { type, checks = [] } = definition;
  const declared = checks.map((check) => kinds.get(check)).find(Boolean);
  if (declared) return declared;
  const formats = [definition, ...checks.map((check) => check._zod.def)] as { format?: string; local?: boolean }[];
  const has = (pattern: RegExp): boolean => formats.some(({ format = '', local }) => pattern.test(format) && !local);
  if (type === 'number') return has(/int/) ? 'int' : 'float';
  if (type === 'string') return has(/^datetime$/) ? 'dateTime' : has(/^date$/) ? 'date' : 'text';
  if (type === 'template_literal') return 'text';
  if (type === 'boolean' || type === 'enum') return type;
  if (type !== 'literal') return undefined;
  const all = (test: (value: unknown) => boolean): boolean => definition.values.every(test);
  if (all((value) => typeof value === 'string')) return 'text';
  if (all((value) => typeof value === 'boolean')) return 'boolean';
  return all(Number.isInteger) ? 'int' : all(Number.isFinite) ? 'float' : undefined;
}
