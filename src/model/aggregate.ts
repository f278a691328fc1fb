import type { z } from 'zod';
import type { Actor } from './actor.js';
import { copyOf } from '../data/plain-json.js';
import { SetupError } from '../errors.js';
import {
  defineEvents,
  type DataOf,
  type Event,
  type EventMetadata,
  type Events,
  type EventSchemas,
  type NewEvent,
} from './events.js';
import type { Complaint, MisspeltInState } from './fold-types.js';
import { freshInitial } from '../data/fresh-initial.js';

export interface CommandContext {
  /** The aggregate's id. */
  readonly id: string;
  readonly now: Date;
  readonly actor: Actor;
}

type Decide<State, Input, Decided> = (state: State, input: Input, context: CommandContext) => Decided;

/** Callable because TypeScript then infers `State` from the aggregate around it before it checks the function. */
export interface CommandDefinition<State, Input extends z.ZodType, Decided, Creates extends boolean> {
  (state: State, input: never, context: CommandContext): readonly Decided[];
  readonly input: Input;
  readonly creates: Creates;
}

/**
 * A command on the aggregate whose id the caller gives. `decide` returns events, or throws to refuse. Whatever it
 * does to its arguments is forgotten when it returns.
 */
export function command<State, Input extends z.ZodType, const Decided extends readonly unknown[]>(
  input: Input,
  decide: Decide<State, z.output<Input>, Decided>,
): CommandDefinition<State, Input, Decided[number], false> {
  return Object.assign(decide.bind(undefined), { input, creates: false as const });
}

/** A command that starts a new aggregate, whose id the server makes. */
export function createCommand<State, Input extends z.ZodType, const Decided extends readonly unknown[]>(
  input: Input,
  decide: Decide<State, z.output<Input>, Decided>,
): CommandDefinition<State, Input, Decided[number], true> {
  return Object.assign(decide.bind(undefined), { input, creates: true as const });
}

/** A command of an aggregate, or a SQL command: all that is needed to check it, give it an id and find its store. */
export interface AnyCommand {
  /** The name of its streams in consistency tokens and metrics, and the prefix of the ids that the server makes. */
  readonly aggregate: { readonly name: string; readonly idPrefix: string };
  readonly name: string;
  readonly definition: { readonly input: z.ZodType; readonly creates: boolean };
  /** Undefined when the server makes the id. */
  readonly streamId: string | undefined;
  readonly input: unknown;
}

/** A request to one aggregate. Making it does nothing; send it from a resolver, a reaction or a test. */
export interface Command<Schemas extends EventSchemas = EventSchemas> extends AnyCommand {
  readonly aggregate: Aggregate<Schemas>;
  readonly definition: CommandDefinition<never, z.ZodType, unknown, boolean>;
}

export interface Aggregate<
  Schemas extends EventSchemas = EventSchemas,
  State = unknown,
  Commands = unknown,
> extends Events<Schemas> {
  readonly idPrefix: string;
  readonly commands: Commands;
  initial(): State;
  evolve(state: State, event: Event): State;
}

type CommandMakers<Schemas extends EventSchemas, Definitions> = {
  readonly [Name in keyof Definitions]: Definitions[Name] extends { input: infer Input; creates: infer Creates }
    ? Creates extends true
      ? (input: z.input<Input>) => Command<Schemas>
      : (id: string, input: z.input<Input>) => Command<Schemas>
    : never;
};

type Evolve<Schemas, State> = {
  readonly [Type in keyof Schemas]?: (state: State, data: DataOf<Schemas[Type]>, event: EventMetadata) => State;
};

export function checkHandlers(owner: string, sources: readonly Events[], handlers: object): void {
  const known = sources.flatMap((source) => Object.keys(source.events));
  for (const type of Object.keys(handlers)) {
    const count = known.filter((candidate) => candidate === type).length;
    if (count === 0) throw new SetupError(`${owner} handles ${type}; expected one of ${known.join(', ')}.`);
    if (count > 1) throw new SetupError(`${owner} handles ${type}, which two of its sources declare. Rename one.`);
  }
}

export function defineAggregate<
  Schemas extends EventSchemas,
  State,
  Definitions extends Record<string, CommandDefinition<State, z.ZodType, NewEvent<Schemas>, boolean>>,
  Folds extends Evolve<Schemas, State> = Evolve<Schemas, State>,
>(
  options: {
    readonly name: string;
    readonly events: Schemas;
    /** Goes before the ids that the server makes, such as `ORD-`. */
    readonly idPrefix?: string;
    readonly initial: () => State;
    /** An event with no entry leaves the state as it is. */
    readonly evolve: Folds;
    readonly commands: Definitions;
  } & NoInfer<Complaint<MisspeltInState<Folds, Events<Schemas>, State>>>,
): Aggregate<Schemas, State, CommandMakers<Schemas, Definitions>> {
  const source = defineEvents(options.name, options.events);
  checkHandlers(`The aggregate ${source.name}`, [source], options.evolve);
  const handlers = new Map(Object.entries(options.evolve as Evolve<Record<string, z.ZodType>, State>));

  const makers = Object.entries(options.commands).map(([name, definition]): [string, unknown] => {
    const make = (streamId: string | undefined, input: unknown): Command<Schemas> => ({
      aggregate,
      name,
      definition,
      streamId,
      input,
    });
    return [name, definition.creates ? (input: unknown): Command<Schemas> => make(undefined, input) : make];
  });

  const aggregate: Aggregate<Schemas, State, CommandMakers<Schemas, Definitions>> = {
    ...source,
    idPrefix: options.idPrefix ?? '',
    commands: Object.fromEntries(makers) as CommandMakers<Schemas, Definitions>,
    initial: freshInitial(options.initial),
    evolve(state, event) {
      const handler = handlers.get(event.type);
      return handler ? handler(state, event.data, event) : state;
    },
  };
  return aggregate;
}

/** The state that these events, from version 1 on, lead to. */
export function stateOf<State>(aggregate: Aggregate<EventSchemas, State>, events: readonly Event[]): State {
  return events.reduce((state, event) => aggregate.evolve(state, copyOf(event)), aggregate.initial());
}
