import { Field, type ClassType } from 'type-graphql';
import { compiled } from '../data/compiled.js';
import { z } from 'zod';
import type { AnyCommand, Command } from '../model/aggregate.js';
import { badInput, firstIssue, SetupError } from '../errors.js';
import type { EventOf, Events } from '../model/events.js';
import { identifier } from '../model/names.js';
import type { Sent } from '../mutations/receipt.js';
import type { SendId } from '../mutations/field-series.js';
import { Send } from './send.js';
import { prototypeOf } from './classes.js';
import type { Context } from './context.js';
import { shapeOf } from './field-type.js';
import { fromArguments, inputType } from './input-type.js';
import type { PayloadClass, Stored } from './payload-type.js';
import { argumentsClass, ruleOver, type FieldOptions, type FieldPlan, type Placement } from './root-field.js';
import { pascalCase } from './type-names.js';

/** One of `aggregate.commands`, or a SQL command. */
export type CommandMaker = ((input: never) => AnyCommand) | ((id: string, input: never) => AnyCommand);

type InputOf<Maker extends CommandMaker> =
  Parameters<Maker> extends [unknown, infer Input] ? Input : Parameters<Maker>[0];
type IdOf<Maker extends CommandMaker> = Parameters<Maker> extends [unknown, unknown] ? string : undefined;

/** What sending one of this maker's commands gives. */
export type SentOf<Maker extends CommandMaker> =
  ReturnType<Maker> extends { run: (...given: never[]) => Promise<infer Result> }
    ? Stored & { readonly result: Result }
    : ReturnType<Maker> extends Command<infer Schemas>
      ? Sent<EventOf<Events<Schemas>>>
      : never;

/** What the step before a command knows of the request, beside its arguments. */
export interface BeforeRequest<Id> {
  /** The stream's, unless the server makes it. */
  readonly id: Id;
  /** A UUID that is the same when the caller repeats the request, for a provider's idempotency key. */
  readonly requestId: string;
}

interface MutationOptions<Maker extends CommandMaker, Given> extends FieldOptions<{ id: IdOf<Maker>; input: Given }> {
  /**
   * The name of the argument that gives the stream's id, if not `id`; or a function that makes that id of the input.
   */
  readonly id?: IdOf<Maker> extends string ? string | ((input: Given) => string) : never;
  /**
   * Whether the arguments are gathered in `input`, or the name of that input's type. If omitted, they are gathered for
   * a command that starts a stream.
   */
  readonly input?: boolean | string;
  /** Adds the argument `expectedVersion`. */
  readonly expectedVersion?: boolean;
  readonly payload?: PayloadClass<SentOf<Maker>>;
}

/** Gives the command's input. It may read rows or call a service; a repeat of the request takes no second effect. */
type Before<Maker extends CommandMaker, Given> = (
  input: Given,
  context: Context,
  request: BeforeRequest<IdOf<Maker>>,
) => InputOf<Maker> | Promise<InputOf<Maker>>;

export interface MutationField {
  readonly planMutation: (placement: Placement) => FieldPlan;
}

type Arguments = Record<string, unknown>;

interface AnyOptions extends FieldOptions<{ id: string | undefined; input: unknown }> {
  readonly id?: string | ((input: unknown) => string);
  readonly input?: boolean | string;
  readonly expectedVersion?: boolean;
  readonly payload?: PayloadClass<never>;
  readonly args?: z.ZodObject;
  readonly before?: (input: unknown, context: Context, request: BeforeRequest<string | undefined>) => unknown;
}

function argumentsOf(name: string, schema: z.ZodType, idName: string | undefined, input: boolean | string): ClassType {
  const position = { side: 'in', name: pascalCase(name), path: name } as const;
  const own = shapeOf(schema, position);
  const taken = [idName, ...(input ? [] : ['commandId', 'expectedVersion'])].find((field) => field && field in own);
  if (taken) throw new SetupError(`${name} would have two arguments named ${taken}. Set its id or input option.`);
  const shape = idName ? { [idName]: identifier(), ...own } : own;
  if (!input) return argumentsClass(shape, position);

  const gathered = z.object(shape).meta({ description: schema.description });
  const type = inputType(input === true ? `${position.name}Input` : input, gathered);
  const target = argumentsClass({}, position);
  Field(() => type)(prototypeOf(target), 'input');
  return target;
}

function parse(schema: z.ZodType, given: unknown): unknown {
  const result = compiled(schema).safeParse(given);
  if (result.success) return result.data;
  const { field, problem } = firstIssue(result.error);
  throw badInput(field, problem);
}

function planOf(maker: CommandMaker, options: AnyOptions, { name, payloadFor }: Placement): FieldPlan {
  const make = maker as (...given: unknown[]) => AnyCommand;
  // Making a command has no side effect, so an empty one is made just to read its definition.
  const { definition, aggregate } = make();
  const { id = 'id', args: own, before, expectedVersion, description, deprecationReason } = options;
  if (own && !before)
    throw new SetupError(`${name} has args of its own. Add a before step that makes the input of them.`);
  const schema = own ?? definition.input;
  const idName = definition.creates || typeof id !== 'string' ? undefined : id;
  const hasFields = Object.keys(shapeOf(schema, { side: 'in', name, path: name })).length > 0;
  const { input: gathered = definition.creates && hasFields, payload = payloadFor(aggregate.name) } = options;
  const convert = fromArguments(schema);

  const read = (args: Arguments): { id: string | undefined; input: unknown } => {
    const given = gathered ? (args.input as Arguments) : args;
    const input = own ? parse(own, convert(given)) : convert(given);
    return { id: typeof id === 'string' ? (given[idName ?? ''] as string | undefined) : id(input), input };
  };

  return {
    description,
    deprecationReason,
    returns: () => payload,
    args: argumentsOf(name, schema, idName, gathered),
    access: ruleOver(options.access, read),
    third: Send({ expectedVersion }),
    async resolve(args: Arguments, context, send: SendId & ((command: AnyCommand) => Promise<unknown>)) {
      const { id: streamId, input: given } = read(args);
      // Input that the command would refuse is not worth a call to a service.
      if (before && !own) parse(schema, given);
      const input = before ? await before(given, context, { id: streamId, requestId: send.id }) : given;
      return payload.of((await send(definition.creates ? make(input) : make(streamId, input))) as never);
    },
  };
}

/** A mutation that sends one command, with options. Its arguments come from the command's schema, or from `args`. */
export function mutation<Maker extends CommandMaker, Args extends z.ZodObject | undefined = undefined>(
  command: Maker,
  options?: {
    /** What the caller sends, where that is not the command's input. It needs `before`. */ readonly args?: Args;
  } & NoInfer<
    Args extends z.ZodObject
      ? MutationOptions<Maker, z.output<Args>> & { readonly before: Before<Maker, z.output<Args>> }
      : MutationOptions<Maker, InputOf<Maker>> & { readonly before?: Before<Maker, InputOf<Maker>> }
  >,
): MutationField {
  return { planMutation: (placement) => planOf(command, (options ?? {}) as AnyOptions, placement) };
}
