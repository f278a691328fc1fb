import { defaultFieldResolver, type GraphQLSchema } from 'graphql';
import { refusal } from '../../model/actor.js';
import { SetupError } from '../../errors.js';
import { allows, checkRule, type AccessRule } from './access-rule.js';
import { declaredRules, declareRule, placeOf, type Field } from './declared-rules.js';
import { GuardedInput } from './guarded-input.js';

export type { AccessRule };

/**
 * Every query, mutation and subscription needs one. It also works on any other field, and holds in every class that
 * implements, inherits or overrides that field. On an argument or an input's field, it says who may give that a value
 * other than its default. Where several rules apply, the caller must pass them all.
 */
export function Access(rule: AccessRule): MethodDecorator & PropertyDecorator & ParameterDecorator {
  return (holder: object, key: string | symbol | undefined, detail?: unknown): void => {
    if (typeof holder === 'function' || typeof key !== 'string') {
      const { name } = typeof holder === 'function' ? holder : holder.constructor;
      throw new SetupError(`Expected @Access in ${name} to be on a field or an argument. Give each field its own.`);
    }
    const declaration = {
      rule,
      target: holder.constructor,
      key,
      index: typeof detail === 'number' ? detail : undefined,
    };
    checkRule(rule, placeOf(declaration));
    declareRule(declaration);
  };
}

type Resolver = NonNullable<Field['resolve']>;

function guard(rulesFor: (args: unknown) => Iterable<AccessRule>, resolve: Resolver): Resolver {
  return (source, args, context, info) => {
    for (const rule of rulesFor(args)) if (!allows(rule, context.actor, args)) throw refusal(context.actor);
    return resolve(source, args, context, info);
  };
}

/** Puts each rule in front of its field, where it holds on every transport. It throws if one cannot be enforced. */
export function enforceAccess(schema: GraphQLSchema): void {
  const { fields, inputs } = declaredRules(schema);
  const guardedInput = new GuardedInput(inputs);
  for (const [field, rules] of fields) {
    const guarded = guardedInput.guardedAmong(field.args);
    if (rules.length + guarded.length === 0) continue;
    const rulesFor = (args: unknown): Iterable<AccessRule> =>
      guarded.length === 0 ? rules : guardedInput.rulesMet(guarded, args, new Set(rules));
    if (field.subscribe) field.subscribe = guard(rulesFor, field.subscribe);
    else field.resolve = guard(rulesFor, field.resolve ?? defaultFieldResolver);
  }
}
