import { Args, ArgsType, Ctx, type ClassType } from 'type-graphql';
import type { z } from 'zod';
import type { Actor } from '../model/actor.js';
import type { AccessRule } from './access/access.js';
import { namedClass, prototypeOf } from './classes.js';
import type { Context } from './context.js';
import { declareFields, type Position } from './field-type.js';
import type { AnyRowClass, Notes } from './object-type.js';
import type { PayloadClass } from './payload-type.js';

/** An access rule, whose function gets these arguments. */
export type Rule<Arguments> =
  Exclude<AccessRule, (...given: never[]) => unknown> | ((actor: Actor, args: Arguments) => boolean);

export interface FieldOptions<Arguments> extends Notes {
  /** In place of the one that `resolversFor` gives all its fields. */
  readonly access?: Rule<Arguments>;
}

/** Where `resolversFor` puts a field. */
export interface Placement {
  readonly operation: 'query' | 'mutation' | 'subscription' | 'field';
  readonly name: string;
  readonly type: AnyRowClass;
  /** The payload of the mutations that name none. */
  readonly payloadFor: (aggregate: string) => PayloadClass<never>;
}

/** A field as type-graphql needs to know it. */
export interface FieldPlan extends Notes {
  readonly returns: () => object;
  readonly nullable?: boolean;
  readonly args: ClassType;
  readonly access: AccessRule | undefined;
  /** The decorator of the method's third parameter. */
  readonly third?: (prototype: object, key: string, index: number) => void;
  readonly resolve: (args: never, context: Context, third: never) => unknown;
}

export function argumentsClass(shape: Record<string, z.ZodType>, position: Position, base?: ClassType): ClassType {
  const target = namedClass(`${position.path} arguments`);
  if (base) Object.setPrototypeOf(target, base);
  ArgsType()(target);
  declareFields(target, shape, position);
  return target;
}

/**
 * Wraps a rule that is a function, so that it gets the field's arguments after `convert`. Other rules are unchanged.
 */
export function ruleOver<Arguments>(
  rule: Rule<Arguments> | undefined,
  convert: (args: never) => Arguments,
): AccessRule | undefined {
  return typeof rule === 'function' ? (actor, args) => rule(actor, convert(args)) : rule;
}

/** Adds the method behind a field, with its parameters. */
export function declareMethod(
  resolver: ClassType,
  key: string,
  { args, third, resolve }: FieldPlan,
): PropertyDescriptor {
  const [prototype, descriptor] = [prototypeOf(resolver), { value: resolve }];
  Object.defineProperty(prototype, key, descriptor);
  third?.(prototype, key, 2);
  Ctx()(prototype, key, 1);
  Args(() => args)(prototype, key, 0);
  return descriptor;
}
