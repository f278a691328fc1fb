import { validateSchema, type GraphQLSchema } from 'graphql';
import { Query, Resolver } from 'type-graphql';
import { AdminResolvers } from '../admin/resolvers.js';
import { TopicResolvers } from '../admin/topics.js';
import { TraceResolvers } from '../admin/trace.js';
import { Access, enforceAccess } from '../resolvers/access/access.js';
import { buildTypeSchema } from '../resolvers/build-schema.js';
import { messageOf, SetupError } from '../errors.js';
import type { Module, ResolverClass } from '../model/module.js';
import { connectGeneratedFields } from '../resolvers/classes.js';
import { connectLiveFields } from '../resolvers/live.js';

/** GraphQL requires a query, and a module may have none. */
@Resolver()
class NoQueries {
  @Access('public')
  @Query(() => Boolean, { description: 'The running modules have no queries.' })
  ok(): boolean {
    return true;
  }
}

function build(resolvers: readonly ResolverClass[]): GraphQLSchema {
  try {
    const given = resolvers.length > 0 ? buildTypeSchema(resolvers) : undefined;
    const hasQueries = Object.keys(given?.getQueryType()?.getFields() ?? {}).length > 0;
    const schema = given && hasQueries ? given : buildTypeSchema([...resolvers, NoQueries]);
    const [invalid] = validateSchema(schema);
    if (invalid) throw invalid;
    connectLiveFields(schema);
    connectGeneratedFields(schema);
    enforceAccess(schema);
    return schema;
  } catch (error) {
    throw new SetupError(`The GraphQL schema cannot be built. ${messageOf(error)}`, { cause: error });
  }
}

export function appSchema(modules: readonly Module[]): GraphQLSchema {
  return build(modules.flatMap(({ resolvers }) => resolvers));
}

export function adminSchema(): GraphQLSchema {
  return build([AdminResolvers, TopicResolvers, TraceResolvers]);
}
