import type { Actor } from '../model/actor.js';
import { badInput, SetupError, TidemarkError } from '../errors.js';
import { PAGE_ARGUMENTS, type AnyReadModel, type Scalar } from '../model/read-model.js';
import { isScalar } from '../rows/cursor.js';
import type { PageQuery } from '../rows/page.js';
import { ownerFilter } from './row-access.js';

export const DEFAULT_PAGE_SIZE = 20;
export const MAX_PAGE_SIZE = 500;

/** The arguments of a list: its filters, of which null or missing ones are not applied, and the page. */
export type ListArguments<Data, List> = {
  readonly first?: number | null;
  readonly after?: string | null;
} & (List extends { filters: readonly (infer Field extends keyof Data)[] }
  ? { readonly [Filter in Field]?: Data[Filter] | null }
  : unknown);

type Undeclared<Allowed, Given> = {
  [Name in Exclude<keyof Given, keyof Allowed>]: Given[Name] extends (...args: never) => unknown ? never : Name;
}[Exclude<keyof Given, keyof Allowed>];

/** TypeScript refuses extra properties only in a literal. This refuses them in a variable or a class's instance too. */
export type Only<Allowed, Given> = Given &
  NoInfer<
    Allowed & {
      readonly [Name in Undeclared<Allowed, Given> & PropertyKey]: { theListHasNoSuchArgument: Name };
    }
  >;

/** The names of an object's values, with those that its classes give through getters. */
function namesIn(args: object): string[] {
  const names = Object.entries(Object.getOwnPropertyDescriptors(args))
    .filter(([name, { value }]) => typeof value !== 'function' && name !== '__proto__')
    .map(([name]) => name);
  const prototype = Object.getPrototypeOf(args) as object | null;
  return prototype && prototype !== Object.prototype ? [...names, ...namesIn(prototype)] : names;
}

export function pageQuery(model: AnyReadModel, name: string, actor: Actor, given: object): PageQuery {
  const list = Object.hasOwn(model.lists, name) ? model.lists[name] : undefined;
  if (!list) throw new SetupError(`The projection ${model.name} has no list ${name}. Add it to its lists.`);
  const fields = list.filters ?? [];
  const undeclared = namesIn(given).find((key) => !PAGE_ARGUMENTS.includes(key) && !fields.includes(key));
  if (undeclared !== undefined) {
    throw new SetupError(
      `The list ${name} of ${model.name} has no argument ${undeclared}; expected ${[...PAGE_ARGUMENTS, ...fields].join(', ')}. Add it to the list's filters, or leave it out.`,
    );
  }

  const args = given as Readonly<Record<string, unknown>>;
  const limit = args.first ?? DEFAULT_PAGE_SIZE;
  if (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 0) throw badInput('first', 'expected 0 or more');
  if (limit > MAX_PAGE_SIZE) {
    throw new TidemarkError('TOO_LARGE', `first: the limit is ${MAX_PAGE_SIZE} rows a page`, { field: 'first' });
  }
  const after = args.after ?? undefined;
  if (after !== undefined && typeof after !== 'string') throw badInput('after', 'expected a cursor');

  const own = ownerFilter(model, actor, fields, args);
  const filters: Record<string, Scalar> = {};
  for (const field of fields) {
    const value = own[field] ?? args[field] ?? null;
    if (!isScalar(value)) throw badInput(field, 'expected a single value');
    if (typeof value === 'number' && !Number.isFinite(value)) throw badInput(field, 'expected a finite number');
    if (value !== null) filters[field] = value;
  }
  return { list, filters, after, limit };
}
