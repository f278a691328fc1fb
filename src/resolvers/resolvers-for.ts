import { FieldResolver, Mutation, Query, Resolver, type ClassType } from 'type-graphql';
import { Access } from './access/access.js';
import { SetupError } from '../errors.js';
import type { ResolverClass } from '../model/module.js';
import { Live } from './live.js';
import { namedClass, prototypeOf } from './classes.js';
import { mutation, type CommandMaker, type MutationField } from './mutation-field.js';
import { rowClassOf, type AnyRowClass, type RowClass } from './object-type.js';
import { payloadType, type PayloadClass } from './payload-type.js';
import type { ReadField, RowField } from './read-fields.js';
import { declareMethod, type FieldPlan, type Placement, type Rule } from './root-field.js';
import { camelCase } from './type-names.js';

export interface ResolversOptions<Data, Lists> {
  /**
   * The rule of each query, mutation and subscription that has none of its own. A field with neither stops the start.
   */
  readonly access?: Rule<unknown>;
  readonly query?: Readonly<Record<string, ReadField<Data, Lists>>>;
  /** Only the commands named here can be sent by callers. */
  readonly mutation?: Readonly<Record<string, CommandMaker | MutationField>>;
  readonly subscription?: Readonly<Record<string, ReadField<Data, Lists>>>;
  /** Further fields of the type itself. */
  readonly field?: Readonly<Record<string, RowField>>;
}

const DECORATORS = { query: Query, mutation: Mutation, subscription: Live, field: FieldResolver };

const payloads = new WeakMap<AnyRowClass, PayloadClass>();

/** `<Type>Payload`, with the row whose id is the stream's. */
function payloadOf(type: AnyRowClass, field: string, aggregate: string): PayloadClass {
  const { name, gathers, follows } = type.projection;
  if (gathers || !follows.includes(aggregate)) {
    throw new SetupError(
      `${field} changes a stream of ${aggregate}, whose id need not be that of a row of ${name}. Give it a payload, from payloadType.`,
    );
  }
  const payload = payloads.get(type) ?? payloadType(`${type.name}Payload`, { rows: { [camelCase(type.name)]: type } });
  payloads.set(type, payload);
  return payload;
}

/** A type-graphql resolver class with these fields, for a module's `resolvers`. */
export function resolversFor<Data, Lists>(
  rowType: RowClass<Data, Lists>,
  options: NoInfer<ResolversOptions<Data, Lists>>,
): ResolverClass {
  const type = rowClassOf(rowType, 'the first argument of resolversFor');
  const resolver: ClassType = namedClass(`${type.name}Resolvers`);
  Resolver(() => type)(resolver);

  function declare<Given>(
    operation: Placement['operation'],
    fields: Readonly<Record<string, Given>> | undefined,
    planOf: (given: Given, placement: Placement) => FieldPlan,
  ): void {
    for (const [name, given] of Object.entries(fields ?? {})) {
      const plan = planOf(given, {
        operation,
        name,
        type,
        payloadFor: (aggregate) => payloadOf(type, name, aggregate),
      });
      const { returns, nullable, description, deprecationReason } = plan;
      const settings = { name, nullable, description, deprecationReason };
      // A query and a subscription may share a name. type-graphql finds a row's field by the name of its method.
      const key = operation === 'field' ? name : `${operation} ${name}`;
      const method = [prototypeOf(resolver), key, declareMethod(resolver, key, plan)] as const;
      DECORATORS[operation](returns, settings)(...method);
      const rule = plan.access ?? (operation === 'field' ? undefined : options.access);
      if (rule) Access(rule)(...method);
    }
  }

  declare('query', options.query, ({ plan }, at) => plan(at));
  declare('mutation', options.mutation, (given, at) =>
    (typeof given === 'function' ? mutation(given) : given).planMutation(at),
  );
  declare('subscription', options.subscription, ({ plan }, at) => plan(at));
  declare('field', options.field, ({ planOnRow }, at) => planOnRow(at));
  return resolver;
}
