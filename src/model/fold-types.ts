import type { EventOf } from './events.js';

/** The paths of the fields that a value has and its type lacks. */
type Excess<Value, Type, Depth extends unknown[] = []> = Depth['length'] extends 5
  ? never
  : unknown extends Value
    ? never
    : Value extends readonly (infer Item)[]
      ? Excess<Item, Extract<Type, readonly unknown[]>[number], [...Depth, 0]>
      : Value extends object
        ? unknown extends Type
          ? never
          : {
              [Key in keyof Value & string]: Key extends KeysOf<Type>
                ? `${Key}.${Excess<Value[Key], FieldOf<Type, Key>, [...Depth, 0]> & string}`
                : Key;
            }[keyof Value & string]
        : never;

type KeysOf<Union> = Union extends object ? keyof Union : never;
type FieldOf<Union, Key> = Union extends object ? (Key extends keyof Union ? Union[Key] : never) : never;
type ResultOf<Entry> = Entry extends
  ((...given: never[]) => infer Result) | { fold: (...given: never[]) => infer Result }
  ? Result
  : never;

/** TypeScript does not look for extra fields in what a function returns, so a misspelt one is looked for here. */
export type Misspelt<Folds, Source, Data> = {
  [Type in keyof Folds & string]: Type extends EventOf<Source>['type']
    ? `${Type} gives the field ${Excess<ResultOf<Folds[Type]>, Data> & string}, which the row does not have`
    : `There is no event ${Type}`;
}[keyof Folds & string];

/**
 * The same for an aggregate. Its state is never served, so fields that come along in `{ ...state, ...data }` or within a
 * nested object do no harm, and are allowed.
 */
export type MisspeltInState<Folds, Source, State> = {
  [Type in keyof Folds & string]: Type extends EventOf<Source>['type']
    ? `${Type} gives the field ${Stray<ResultOf<Folds[Type]>, State | Extract<EventOf<Source>, { type: Type }>['data']>}, which the state does not have`
    : `There is no event ${Type}`;
}[keyof Folds & string];

type Stray<Value, Type> = unknown extends Type
  ? never
  : string extends KeysOf<Value>
    ? never
    : Exclude<KeysOf<Value> & string, KeysOf<Type>>;

/** Nothing if there is no problem, and otherwise a type that no options fit, which makes the compiler quote it. */
export type Complaint<Problem> = [Problem] extends [never] ? unknown : { readonly mistake: Problem };

// The empty tuple makes the compiler infer tuples, which `Literals[]` alone does not.
// eslint-disable-next-line @typescript-eslint/no-redundant-type-constituents
type Literals = '' | 0 | true | [] | Literals[] | { [key: string]: Literals };

/** No value has this type. Beside one that is not yet known, it keeps `'OPEN'` in a fold's result from becoming `string`. */
export type KeepsLiterals = { [key: string]: Literals } & { readonly [Symbol.species]: never };
