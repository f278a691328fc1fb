import type { GraphQLSchema } from 'graphql';
import { Extensions, Subscription } from 'type-graphql';
import type { Reader } from '../queries/reader.js';
import type { RowChange } from '../subscriptions/row-changes.js';

/** Declares a subscription field whose method returns `watch.row(…)` or `watch.list(…)`. */
export function Live(
  type: () => object,
  options: { name?: string; description?: string; deprecationReason?: string } = {},
): MethodDecorator {
  return (target, key, descriptor) => {
    const subscribe = (): never => {
      throw new Error('A @Live field works only in a schema that Tidemark has built.');
    };
    Subscription(type, { ...options, nullable: true, subscribe })(target, key, descriptor);
    Extensions({ live: true })(target, key, descriptor);
  };
}

/** type-graphql runs a subscription's method for each message. For a `@Live` field it is the one that subscribes. */
export function connectLiveFields(schema: GraphQLSchema): void {
  for (const field of Object.values(schema.getSubscriptionType()?.getFields() ?? {})) {
    if (!field.extensions.live) continue;
    field.subscribe = field.resolve;
    field.resolve = ({ model, document, progress }: RowChange, _args, { read }: { read: Reader }) => {
      read.freshness.sawProjection(model.name, progress);
      return read.accept(document);
    };
  }
}
