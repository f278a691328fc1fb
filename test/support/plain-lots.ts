import { Access, connectionOf, defineModule, defineProjection, PageArgs, type Context } from 'tidemark';
import { Arg, Args, Ctx, Field, ID, ObjectType, Query, Resolver } from 'type-graphql';
import { lot, lots } from './auction.js';

/** The auction's lists, from a projection with no `row`. */
export const plainLots = defineProjection({
  name: 'plain-lots',
  version: 1,
  from: lot,
  initial: () => ({}),
  evolve: { LotEntered: (_, data) => data, LotValued: (before, data) => ({ ...before, ...data }) },
  lists: lots.lists,
});

@ObjectType()
class PlainLot {
  @Field(() => ID) id!: string;
}
const PlainLots = connectionOf('PlainLot', () => PlainLot);

@Resolver()
class PlainResolvers {
  @Access('public')
  @Query(() => PlainLots)
  plain(@Arg('list', () => String) name: any, @Args(() => PageArgs) page: PageArgs, @Ctx() { read }: Context) {
    return read.page(plainLots, name, page);
  }
}

export const plainModule = defineModule({ name: 'plain', projections: [plainLots], resolvers: [PlainResolvers] });
