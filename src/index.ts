// type-graphql needs this before any of its decorators runs.
import 'reflect-metadata';

// The domain
export { command, createCommand, defineAggregate, stateOf } from './model/aggregate.js';
export type { Aggregate, AnyCommand, Command, CommandContext, CommandDefinition } from './model/aggregate.js';
export { defineEvents, versioned } from './model/events.js';
export type { Event, EventMetadata, EventOf, Events, NewEvent, Versioned } from './model/events.js';
export { defineProjection } from './model/projection.js';
export type { Projection } from './model/projection.js';
export type { ListDefinition, ReadModel, Row, RowAccess, RowOf } from './model/read-model.js';
export { identifier } from './model/names.js';
export { fromCents, money, toCents } from './model/money.js';
export { bigInteger, dateTime, decimal } from './model/values.js';

// Reactions
export { defineReaction } from './model/reaction.js';
export type { Effects, Reaction } from './model/reaction.js';
export { defineProvider, FinalError, postJson } from './model/provider.js';
export type { Call, Provider } from './model/provider.js';
export { defineSetting } from './model/setting.js';
export type { Setting } from './model/setting.js';

// Messaging
export { defineTopic } from './model/topic.js';
export type { Topic } from './model/topic.js';
export { defineProcessor } from './model/processor.js';
export type { Processor } from './model/processor.js';
export { defineRequest, respondTo } from './model/request.js';
export type { Request, Responder } from './model/request.js';
export type { Ask } from './messaging/requester.js';

// Refusing a command
export { badInput, forbidden, notFound, rejected, TidemarkError } from './errors.js';
export type { ErrorCode } from './errors.js';
export { hasRole, requireOwner } from './model/actor.js';
export type { Actor } from './model/actor.js';

// Generated types and resolvers
export { objectType } from './resolvers/object-type.js';
export type { ObjectClass, RowClass } from './resolvers/object-type.js';
export { inputType } from './resolvers/input-type.js';
export { payloadType } from './resolvers/payload-type.js';
export type { PayloadClass } from './resolvers/payload-type.js';
export { resolversFor } from './resolvers/resolvers-for.js';
export { list, pageOf, row } from './resolvers/read-fields.js';
export { mutation } from './resolvers/mutation-field.js';
export type { SentOf } from './resolvers/mutation-field.js';

// Hand-written resolvers
export { Access } from './resolvers/access/access.js';
export type { AccessRule } from './resolvers/access/access.js';
export type { Context } from './resolvers/context.js';
export { Send } from './resolvers/send.js';
export type { Receipt, Sent } from './mutations/receipt.js';
export type { Read } from './queries/reader.js';
export type { Page } from './queries/page.js';
export { Live } from './resolvers/live.js';
export type { Changes, Watch } from './subscriptions/watcher.js';

// GraphQL types
export { BigInteger, DateTime, Day, Decimal, Money } from './resolvers/scalars.js';
export { Payload, ReceiptType } from './resolvers/receipt-types.js';
export { connectionOf, PageArgs, RowType } from './resolvers/row-types.js';

// The app
export { defineModule } from './model/module.js';
export type { Example, Module } from './model/module.js';
export { defineConfig } from './model/config.js';
export type { AppContext, Config } from './model/config.js';
