import { isDeepStrictEqual } from 'node:util';
import {
  getNamedType,
  getNullableType,
  isInputObjectType,
  isListType,
  type GraphQLArgument,
  type GraphQLInputField,
  type GraphQLInputType,
} from 'graphql';
import type { AccessRule } from './access-rule.js';

/** An argument, or a field of an input type. */
export type Input = GraphQLArgument | GraphQLInputField;

type Values = Readonly<Record<string, unknown>>;

function fieldsWithin({ type }: Input): Input[] {
  const named = getNamedType(type);
  return isInputObjectType(named) ? Object.values(named.getFields()) : [];
}

/** It goes by the type, since a default may be an instance of a class where a caller's value is a bare object. */
function isSame(type: GraphQLInputType, a: unknown, b: unknown): boolean {
  if (a == null || b == null) return a === b;
  const inner = getNullableType(type);
  if (isInputObjectType(inner)) {
    const fields = Object.values(inner.getFields());
    return fields.every(({ name, type }) => isSame(type, (a as Values)[name], (b as Values)[name]));
  }
  if (isListType(inner) && Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isSame(inner.ofType, item, b[index]));
  }
  return isDeepStrictEqual(a, b);
}

/** The rules on a schema's arguments and input fields, and which of them a call must pass. */
export class GuardedInput {
  /** Each input that has a rule or may hold one that does, with those of its fields of which the same is true. */
  private readonly within = new Map<Input, Input[]>();

  constructor(private readonly rules: ReadonlyMap<Input, readonly AccessRule[]>) {
    for (const input of rules.keys()) {
      // Iterating a Set also visits what is added meanwhile, and a recursive type is added only once.
      const reached = new Set([input]);
      for (const outer of reached) for (const inner of fieldsWithin(outer)) reached.add(inner);
      if ([...reached].some((found) => rules.get(found)!.length > 0)) this.within.set(input, []);
    }
    for (const input of this.within.keys()) this.within.set(input, this.guardedAmong(fieldsWithin(input)));
  }

  guardedAmong(inputs: readonly Input[]): Input[] {
    return inputs.filter((input) => this.within.has(input));
  }

  /**
   * The rules of the inputs that these values set, at any depth. Defaults are filled in before a resolver runs, and
   * they are the app's choice, so an input counts as set only if it differs from its default. Null counts.
   */
  rulesMet(inputs: readonly Input[], values: unknown, met = new Set<AccessRule>()): Set<AccessRule> {
    if (Array.isArray(values)) {
      for (const item of values) this.rulesMet(inputs, item, met);
    } else if (values != null) {
      for (const input of inputs) {
        const value = (values as Values)[input.name];
        if (value === undefined || isSame(input.type, value, input.defaultValue)) continue;
        for (const rule of this.rules.get(input)!) met.add(rule);
        const fields = this.within.get(input)!;
        if (fields.length > 0) this.rulesMet(fields, value, met);
      }
    }
    return met;
  }
}
