import type { z } from 'zod';
import type { AnyReadModel, ListDefinition } from '../model/read-model.js';
import { kindOf, unwrap, type Unwrapped } from '../model/schema-kind.js';

type Descriptions = Readonly<Record<string, string>>;

/**
 * What stored rows and their indexes depend on, in words that are recorded and compared. zod's JSON Schema would not do:
 * its patterns change between releases of zod, and an upgrade would then look like a changed row.
 */
export interface ProjectionShape {
  /** By path, such as `items[].price`. It is null for a projection with no `row`. */
  readonly row: Descriptions | null;
  readonly lists: Descriptions;
}

/** The schemas within a schema, each with what it adds to the path. */
function partsOf({ definition }: Unwrapped): (readonly [string, z.core.$ZodType])[] {
  switch (definition.type) {
    case 'object':
      return Object.entries(definition.shape).map(([field, schema]) => [`.${field}`, schema]);
    case 'array':
      return [['[]', definition.element]];
    case 'record':
      return [['.*', definition.valueType]];
    case 'tuple':
      return definition.items.map((item, index) => [`[${index}]`, item]);
    case 'union':
      return definition.options.map((option, index) => [`(${index + 1})`, option]);
    case 'intersection':
      return [definition.left, definition.right].map((side, index) => [`(${index + 1})`, side]);
    default:
      return [];
  }
}

/** A default's value is left out. zod does not tell a constant from a function, which may give another at each start. */
function describeField(field: Unwrapped): string {
  const { definition, core, layers, isNullable, isOptional } = field;
  const values = definition.type === 'enum' || definition.type === 'literal' ? [...core._zod.values!] : [];
  const hasDefault = layers.some((layer) => 'defaultValue' in layer._zod.def);
  return [
    kindOf(field) ?? definition.type,
    values.length > 0 && `(${values.map(String).sort().join(', ')})`,
    isNullable && 'or null',
    isOptional && 'or missing',
    hasDefault && 'with a default',
  ]
    .filter(Boolean)
    .join(' ');
}

/** A schema that holds itself is followed once. A getter may make it anew each time, but its fields stay the same. */
function describeParts(parent: Unwrapped, path: string, within: readonly string[]): [string, string][] {
  const parts = partsOf(parent);
  const steps = parts.map(([step]) => step).sort();
  const signature = steps.join();
  if (within.filter((outer) => outer === signature).length > (parent.definition.type === 'object' ? 1 : 3)) return [];
  return parts.flatMap(([step, schema]): [string, string][] => {
    const part = unwrap(schema as z.ZodType);
    const own = path ? path + step : step.slice(1);
    return [[own, describeField(part)], ...describeParts(part, own, [...within, signature])];
  });
}

function describeList({ filters = [], sort = {} }: ListDefinition): string {
  const order = Object.entries(sort).map(([field, way]) => `${field} ${way}`);
  return `filtered by ${filters.join(', ') || 'nothing'} and sorted by ${order.join(', ') || 'id'}`;
}

const shapes = new WeakMap<AnyReadModel, ProjectionShape>();

export function shapeOf(model: AnyReadModel): ProjectionShape {
  const shape = shapes.get(model) ?? {
    row: model.row ? Object.fromEntries(describeParts(unwrap(model.row), '', [])) : null,
    lists: Object.fromEntries(Object.entries(model.lists).map(([name, list]) => [name, describeList(list)])),
  };
  shapes.set(model, shape);
  return shape;
}

function changesIn(noun: string, before: Descriptions, after: Descriptions): string[] {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    if (!Object.hasOwn(before, name)) return `the ${noun} ${name} is new`;
    if (!Object.hasOwn(after, name)) return `the ${noun} ${name} is gone`;
    return before[name] === after[name] ? [] : `the ${noun} ${name} was ${before[name]}, and is now ${after[name]}`;
  });
}

/** The changes that call for a new version. What only one side knows, such as a `row` that was added, is not one. */
export function shapeChanges(before: ProjectionShape | undefined, after: ProjectionShape | undefined): string[] {
  if (!before || !after) return [];
  const fields = before.row && after.row ? changesIn('field', before.row, after.row) : [];
  return [...fields, ...changesIn('list', before.lists, after.lists)];
}

export function forgottenVersion({ name, version }: AnyReadModel, changes: readonly string[]): string {
  return `The projection ${name} has changed, but its version is still ${version}: ${changes.join('; ')}. Raise its version to ${version + 1}.`;
}
