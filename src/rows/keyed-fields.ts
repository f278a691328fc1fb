import type { z } from 'zod';
import type { AnyReadModel } from '../model/read-model.js';
import { kindOf, unwrap, type Unwrapped } from '../model/schema-kind.js';
import type { KeyKind } from './sort-key.js';

/** The fields that lists sort by a stored key. Any other field is sorted by its value. */
export type KeyedFields = Readonly<Record<string, KeyKind>>;

/** Instants in UTC that all have the same number of decimals sort as text. */
function hasOneWidth({ definition }: Unwrapped): boolean {
  const formats = [definition, ...(definition.checks ?? []).map((check) => check._zod.def)];
  return (formats as { precision?: number | null; offset?: boolean }[]).some(
    ({ precision, offset }) => typeof precision === 'number' && !offset,
  );
}

function keyKindOf(schema: z.ZodType | undefined): KeyKind | undefined {
  if (!schema) return 'form';
  const field = unwrap(schema);
  switch (kindOf(field)) {
    case 'int':
    case 'float':
    case 'boolean':
    case 'date':
      return undefined;
    case 'dateTime':
      return hasOneWidth(field) ? undefined : 'form';
    case 'enum':
      return (field.core as z.ZodEnum).options.every((value) => /^[A-Z\d_]+$/.test(String(value))) ? undefined : 'text';
    case 'id':
    case 'text':
      return 'text';
    default:
      return 'form';
  }
}

/** With no `row` to say what a field holds, each value's own form decides. */
export function keyedFieldsOf({ lists, row }: AnyReadModel): KeyedFields {
  const sorted = Object.values(lists).flatMap(({ sort = {} }) => Object.keys(sort));
  return Object.fromEntries(
    sorted.flatMap((field) => {
      const kind = keyKindOf(row?.shape[field] as z.ZodType | undefined);
      return kind ? [[field, kind] as const] : [];
    }),
  );
}

export function keyKindIn(keyed: KeyedFields, field: string): KeyKind | undefined {
  return Object.hasOwn(keyed, field) ? keyed[field] : undefined;
}

export function areKeyedAlike(one: KeyedFields, other: KeyedFields): boolean {
  return Object.keys({ ...one, ...other }).every((field) => keyKindIn(one, field) === keyKindIn(other, field));
}
