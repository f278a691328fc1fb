import { z } from 'zod';
import { messageOf, SetupError } from '../errors.js';
import { checkName } from './names.js';

/**
 * An event whose shape has changed. `schemas[n]` is `dataversion` n + 1, and `upcasters[n]` leads from it to the next.
 */
export class Versioned<Schema extends z.ZodType = z.ZodType> {
  constructor(
    readonly latest: Schema,
    readonly schemas: readonly z.ZodType[],
    readonly upcasters: readonly ((data: never) => unknown)[],
  ) {}

  /** Adds the next `dataversion`, with the function that turns stored data of the one before into it. */
  next<Next extends z.ZodType>(schema: Next, upcast: (data: z.output<Schema>) => z.input<Next>): Versioned<Next> {
    return new Versioned(schema, [...this.schemas, schema], [...this.upcasters, upcast]);
  }
}

/** Starts an event's history at `dataversion` 1. */
export function versioned<Schema extends z.ZodType>(first: Schema): Versioned<Schema> {
  return new Versioned(first, [first], []);
}

export type EventSchemas = Readonly<Record<string, z.ZodType | Versioned>>;

/** The events of one aggregate: all that another module needs in order to follow it. */
export interface Events<Schemas extends EventSchemas = EventSchemas> {
  readonly name: string;
  readonly events: Schemas;
  /** Set by `withOwners`: the aggregate itself, where a follower has declared its events a second time. */
  readonly owner?: Events;
}

type Latest<Schema> = Schema extends Versioned<infer Inner> ? Inner : Schema;
export type DataOf<Schema> = z.output<Latest<Schema>>;

/** What is stored with every event. It is the same whether the event came from Kafka or from the log. */
export interface EventMetadata {
  /** Unique among all events. */
  readonly id: string;
  readonly aggregate: string;
  readonly streamId: string;
  readonly version: number;
  readonly epoch: number;
  /** When the command was decided, in RFC 3339. */
  readonly time: string;
  /** The `sub` of the caller. */
  readonly actor: string | null;
  readonly correlationId: string;
  readonly causationId: string;
  /** The W3C trace context of the command, if it was traced. */
  readonly traceparent?: string;
}

export interface Event<Type extends string = string, Data = unknown> extends EventMetadata {
  readonly type: Type;
  readonly data: Data;
}

/** An event as it was stored: not yet checked or upcast. */
export interface RawEvent extends Event {
  readonly dataversion: number;
}

/** Any event of these aggregates, as a union that narrows on `type`. */
export type EventOf<Source> =
  Source extends Events<infer Schemas>
    ? { [Type in keyof Schemas & string]: Event<Type, DataOf<Schemas[Type]>> }[keyof Schemas & string]
    : never;

/**
 * An empty object allows `undefined` fields, since TypeScript adds those to one that is returned beside a fuller one.
 */
type DeepReadonly<Value> =
  Value extends Record<string, never>
    ? Readonly<Record<string, undefined>>
    : Value extends object
      ? { readonly [Key in keyof Value]: DeepReadonly<Value[Key]> }
      : Value;

/** An event as a command returns it. */
export type NewEvent<Schemas extends EventSchemas = EventSchemas> = {
  [Type in keyof Schemas & string]: {
    readonly type: Type;
    readonly data: DeepReadonly<z.input<Latest<Schemas[Type]>>>;
  };
}[keyof Schemas & string];

const histories = new WeakMap<z.ZodType, Versioned>();

/** The versions of one event type, or undefined for a type that is not declared. */
export function versionsOf(source: Events, type: string): Versioned | undefined {
  const schema = Object.hasOwn(source.events, type) ? source.events[type] : undefined;
  if (schema === undefined || schema instanceof Versioned) return schema;
  if (!histories.has(schema)) histories.set(schema, versioned(schema));
  return histories.get(schema);
}

/** Declares an aggregate's events apart from the aggregate, for modules that share nothing else. */
export function defineEvents<Schemas extends EventSchemas>(name: string, events: Schemas): Events<Schemas> {
  checkName('aggregate', name);
  const source = { name, events };
  for (const type of Object.keys(events)) {
    try {
      versionsOf(source, type)?.schemas.forEach((schema) => z.toJSONSchema(schema));
    } catch (error) {
      throw new SetupError(
        `The event ${type} of ${name} must be plain JSON, with no transform: ${messageOf(error)}. Use a string, such as z.iso.datetime() or money().`,
      );
    }
  }
  return source;
}
