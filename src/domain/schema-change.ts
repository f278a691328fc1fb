import stableStringify from 'fast-json-stable-stringify';
import { fieldPath } from '../errors.js';

/** As much of JSON Schema as zod emits. */
export interface JsonSchema {
  readonly type?: string | string[];
  readonly const?: unknown;
  readonly enum?: unknown[];
  readonly anyOf?: JsonSchema[];
  readonly oneOf?: JsonSchema[];
  readonly properties?: Record<string, JsonSchema>;
  readonly required?: string[];
  readonly additionalProperties?: JsonSchema | boolean;
  readonly items?: JsonSchema | boolean;
  readonly $defs?: Record<string, JsonSchema>;
  readonly [keyword: string]: unknown;
}

const NOTES = ['$schema', 'title', 'description', 'default', 'examples', 'deprecated', 'readOnly', 'id'];
const COMPARED = [
  'type',
  'const',
  'enum',
  'anyOf',
  'oneOf',
  'properties',
  'required',
  'additionalProperties',
  'items',
  '$defs',
];
const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems'];

type Path = readonly (string | number)[];

function firstOf<Item>(items: readonly Item[], check: (item: Item) => string | undefined): string | undefined {
  return items.map(check).find((problem) => problem !== undefined);
}

function same(one: unknown, other: unknown): boolean {
  return stableStringify(one) === stableStringify(other);
}

function at(path: Path, problem: string): string {
  return `${fieldPath(path) || 'the data'} ${problem}`;
}

function branchesOf(schema: JsonSchema): JsonSchema[] | undefined {
  return (
    schema.anyOf ??
    schema.oneOf ??
    (Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : undefined)
  );
}

function asSchema(schema: JsonSchema | true): JsonSchema {
  return schema === true ? {} : schema;
}

/** An exclusive bound also keeps to the inclusive one of the same value. */
function keepsBound(before: JsonSchema, keyword: string, bound: number): boolean {
  const isLower = LOWER_BOUNDS.includes(keyword);
  const within = (value: unknown, orEqual: boolean): boolean =>
    typeof value === 'number' && ((orEqual && value === bound) || (isLower ? value > bound : value < bound));
  if (!/imum$/.test(keyword)) return within(before[keyword] ?? (isLower ? 0 : undefined), true);
  const [inclusive, exclusive] = isLower
    ? [before.minimum, before.exclusiveMinimum]
    : [before.maximum, before.exclusiveMaximum];
  return within(exclusive, true) || within(inclusive, !keyword.startsWith('exclusive'));
}

function compareConstraints(before: JsonSchema, after: JsonSchema, path: Path): string | undefined {
  if (
    after.type !== undefined &&
    after.type !== before.type &&
    !(after.type === 'number' && before.type === 'integer')
  ) {
    return at(path, `was ${String(before.type ?? 'anything')} and is now ${String(after.type)}`);
  }
  const valuesOf = (schema: JsonSchema): unknown[] | undefined =>
    schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  const allowed = valuesOf(after);
  if (allowed && !valuesOf(before)?.every((value) => allowed.includes(value))) return at(path, 'allows fewer values');
  return firstOf(Object.keys(after), (keyword) => {
    if (NOTES.includes(keyword) || COMPARED.includes(keyword)) return undefined;
    const isBound = LOWER_BOUNDS.includes(keyword) || UPPER_BOUNDS.includes(keyword);
    // Whether one pattern or format covers another cannot be told, so any change counts.
    const kept = isBound
      ? keepsBound(before, keyword, after[keyword] as number)
      : same(before[keyword], after[keyword]);
    return kept ? undefined : at(path, `has a new or tighter ${keyword}`);
  });
}

function hasOtherDefault(before: JsonSchema, after: JsonSchema): boolean {
  return 'default' in before && !same(before.default, after.default);
}

function compareFields(before: JsonSchema, after: JsonSchema, path: Path): string | undefined {
  const added = after.required?.find((field) => !before.required?.includes(field));
  if (added !== undefined) return at([...path, added], 'is now required');
  // With no additionalProperties, zod had stripped other fields before the event was stored.
  const [extraBefore, extraAfter] = [before.additionalProperties ?? false, after.additionalProperties ?? false];
  if (extraBefore && !extraAfter) return at(path, 'no longer keeps fields that it does not name');
  const fields = [...new Set([...Object.keys(before.properties ?? {}), ...Object.keys(after.properties ?? {})])];
  return (
    firstOf(fields, (field) => {
      const [was, is] = [before.properties?.[field] ?? extraBefore, after.properties?.[field] ?? extraAfter];
      // Its stored values would be dropped unseen, and would be misread if the name were ever used again.
      if (!is) return at([...path, field], 'was removed');
      // Events from before the field was added are read with its default.
      if (was && hasOtherDefault(asSchema(was), asSchema(is))) return at([...path, field], 'has another default');
      return was ? compare(asSchema(was), asSchema(is), [...path, field]) : undefined;
    }) ?? (extraBefore && extraAfter ? compare(asSchema(extraBefore), asSchema(extraAfter), [...path, '*']) : undefined)
  );
}

function compare(before: JsonSchema, after: JsonSchema, path: Path): string | undefined {
  const [was, is] = [branchesOf(before), branchesOf(after)];
  if (was) return firstOf(was, (branch) => compare(branch, after, path));
  if (is) {
    const problems = is.map((branch) => compare(before, branch, path));
    return problems.includes(undefined)
      ? undefined
      : problems[
          Math.max(
            0,
            is.findIndex(({ type }) => type === before.type),
          )
        ];
  }
  return (
    compareConstraints(before, after, path) ??
    (after.type === 'object' ? compareFields(before, after, path) : undefined) ??
    (after.items && before.items !== false
      ? compare(asSchema(before.items ?? true), asSchema(after.items), [...path, 0])
      : undefined)
  );
}

/**
 * Why data that fitted one schema might not be read whole under another, or undefined if it would. In doubt it objects.
 */
export function whyNotAccepted(before: JsonSchema, after: JsonSchema): string | undefined {
  return (
    compare(before, after, []) ??
    firstOf(Object.entries(before.$defs ?? {}), ([name, was]) =>
      after.$defs?.[name] ? compare(was, after.$defs[name], [name]) : undefined,
    )
  );
}
