import {
  Access,
  command,
  connectionOf,
  defineAggregate,
  defineModule,
  defineProjection,
  Live,
  PageArgs,
  Payload,
  RowType,
  Send,
  type Changes,
  type Context,
  type Page,
} from 'tidemark';
import { Arg, Args, ArgsType, Ctx, Field, ID, Int, Mutation, ObjectType, Query, Resolver } from 'type-graphql';
import { z } from 'zod';

const face = z.object({
  owner: z.string(),
  colour: z.string().nullable().default(null),
  rank: z.int().nullable().default(null),
  tags: z.array(z.string()).default([]),
  body: z.json().default(null),
});

export type Face = z.input<typeof face>;

export const card = defineAggregate({
  name: 'card',
  events: { Written: face, Removed: z.object({}), Dusted: z.object({}) },
  initial: () => null,
  evolve: {},
  commands: {
    write: command(face, (_, data) => [{ type: 'Written', data }]),
    remove: command(z.object({}), () => [{ type: 'Removed', data: {} }]),
    dust: command(z.object({}), () => [{ type: 'Dusted', data: {} }]),
  },
});

export const cards = defineProjection({
  name: 'cards',
  version: 1,
  from: card,
  initial: () => face.parse({ owner: '' }),
  evolve: { Written: (_, data) => data, Removed: () => null },
  lists: {
    up: { filters: ['owner', 'colour'], sort: { rank: 'asc' } },
    down: { filters: ['owner', 'colour'], sort: { rank: 'desc' } },
    mixed: { filters: ['owner'], sort: { colour: 'asc', rank: 'desc' } },
    plain: { filters: ['owner'] },
  },
  access: { owner: 'owner', roles: ['librarian'] },
});

export const tags = defineProjection({
  name: 'tags',
  version: 1,
  from: card,
  initial: () => ({ uses: 0 }),
  evolve: { Written: { key: (data) => data.tags, fold: ({ uses }) => ({ uses: uses + 1 }) } },
});

@ObjectType({ implements: RowType })
class Card {
  @Field(() => ID) id!: string;
  @Field(() => String, { nullable: true }) colour!: string | null;
  @Field(() => Int, { nullable: true }) rank!: number | null;

  @Access({ roles: ['librarian'] })
  @Field(() => String, { nullable: true })
  owner!: string;
}

@ObjectType({ implements: RowType })
class Tag {
  @Field(() => Int) uses!: number;
}

const CardConnection = connectionOf('Card', () => Card);

@ArgsType()
class CardsArgs extends PageArgs {
  @Field(() => String, { defaultValue: 'up' }) list!: 'up';
  @Field(() => String, { nullable: true }) owner?: string;
  @Field(() => String, { nullable: true }) colour?: string;
}

@Resolver()
class CardResolvers {
  @Access('public')
  @Query(() => Card, { nullable: true })
  card(@Arg('id', () => ID) id: string, @Ctx() { read }: Context): Promise<Card | null> {
    return read.row(cards, id);
  }

  @Access('public')
  @Query(() => CardConnection)
  cards(@Args(() => CardsArgs) { list, ...args }: CardsArgs, @Ctx() { read }: Context): Promise<Page<Card>> {
    return read.page(cards, list, args);
  }

  @Access('public')
  @Query(() => Tag, { nullable: true })
  tag(@Arg('id', () => ID) id: string, @Ctx() { read }: Context): Promise<Tag | null> {
    return read.row(tags, id);
  }

  @Access((actor, { name }: { name: string }) => actor.sub === name)
  @Query(() => String, { nullable: true })
  greeting(@Arg('name', () => String) name: string): string {
    return `Hello, ${name}`;
  }

  @Access('public')
  @Query(() => String, { nullable: true })
  broken(): string {
    throw new Error('The password is swordfish.');
  }

  @Access({ roles: ['librarian'] })
  @Mutation(() => Payload)
  removeCard(@Arg('id', () => ID) id: string, @Send() send: Send): Promise<Payload> {
    return send(card.commands.remove(id, {}));
  }

  @Access('signed-in')
  @Live(() => Card)
  cardUpdated(@Arg('id', () => ID) id: string, @Ctx() { watch }: Context): Changes<Card> {
    return watch.row(cards, id);
  }

  @Access('signed-in')
  @Live(() => Card)
  cardsUpdated(
    @Args(() => CardsArgs) { list, first, owner, colour }: CardsArgs,
    @Ctx() { watch }: Context,
  ): Changes<Card> {
    return watch.list(cards, list, { first, owner, colour });
  }
}

export const cardsModule = defineModule({
  name: 'cards',
  aggregates: [card],
  projections: [cards, tags],
  resolvers: [CardResolvers],
});
