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
  Send,
  type Changes,
  type Context,
  type Page,
} from 'tidemark';
import { Arg, Args, Ctx, Field, ID, Int, Mutation, ObjectType, Query, Resolver } from 'type-graphql';
import { z } from 'zod';

const survey = z.object({ region: z.string(), legendLength: z.int(), placeCount: z.int() });

export const sheet = defineAggregate({
  name: 'sheet',
  events: { Surveyed: survey },
  initial: () => null,
  evolve: {},
  commands: { survey: command(survey, (_, data) => [{ type: 'Surveyed', data }]) },
});

/** A small event makes a row of any size. */
export const sheets = defineProjection({
  name: 'sheets',
  version: 1,
  from: sheet,
  initial: () => ({ region: '', legend: '', places: [] as { name: string }[] }),
  evolve: {
    Surveyed: (_, { region, legendLength, placeCount }) => ({
      region,
      legend: 'x'.repeat(legendLength),
      places: Array.from({ length: placeCount }, (_, index) => ({ name: `${index}`.padEnd(500, '.') })),
    }),
  },
  lists: { all: { filters: ['region'] } },
});

@ObjectType()
class Place {
  @Field(() => String) name!: string;

  @Field(() => Int)
  async height(): Promise<number> {
    return 1;
  }

  @Field(() => Int, { nullable: true })
  depth(): number {
    throw new Error('Not sounded.');
  }
}

const SheetConnection = connectionOf('Sheet', () => Sheet);

@ObjectType()
class Sheet {
  @Field(() => ID) id!: string;
  @Field(() => String) region!: string;
  @Field(() => String) legend!: string;
  @Field(() => [Place]) places!: { name: string }[];

  @Field(() => SheetConnection)
  neighbours(@Args(() => PageArgs) page: PageArgs, @Ctx() { read }: Context): Promise<Page<object>> {
    return read.page(sheets, 'all', { ...page, region: this.region });
  }
}

@ObjectType()
class SurveyPayload extends Payload {
  @Field(() => Sheet, { nullable: true })
  sheet(@Ctx() { read }: Context): Promise<object | null> {
    return read.row(sheets, this.receipt.streamId);
  }

  @Field(() => SheetConnection)
  coast(@Ctx() { read }: Context): Promise<Page<object>> {
    return read.page(sheets, 'all', { region: 'coast' });
  }
}

@ObjectType()
class Compass {
  @Field(() => Int) north!: number;
  @Field(() => Int) south!: number;
}

const reject = (reason: unknown): Promise<never> => Promise.reject(reason);

/** Each is a way for a resolver to go wrong. */
export const MISHAPS: Record<string, (context: Context) => unknown> = {
  'throws null': () => {
    throw null;
  },
  'rejects with text': () => reject('lost'),
  'rejects with an error that cannot be read': () =>
    reject(
      Object.defineProperty(new Error(), 'message', {
        get() {
          throw new Error('unreadable');
        },
      }),
    ),
  'has a getter that throws': () => [
    {
      get north(): number {
        throw new Error('spinning');
      },
    },
  ],
  'rejects after a required sibling has failed': () => [{ north: null, south: reject(new Error('late')) }],
  'rejects after an earlier item has failed': () => [null, reject(new Error('late'))],
  'does not await a read that fails': ({ read }) => {
    void read.page(sheets, 'all', { first: -1 });
    void read.page(sheets, 'all', { after: 'nowhere' }).then(({ nodes }) => nodes);
    throw new Error('hasty');
  },
};

@Resolver()
class AtlasResolvers {
  @Access('signed-in')
  @Query(() => Sheet, { nullable: true })
  sheet(@Arg('id', () => ID) id: string, @Ctx() { read }: Context): Promise<object | null> {
    return read.row(sheets, id);
  }

  @Access('signed-in')
  @Query(() => SheetConnection)
  sheets(
    @Arg('region', () => String) region: string,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() { read }: Context,
  ): Promise<Page<object>> {
    return read.page(sheets, 'all', { ...page, region });
  }

  @Access('signed-in')
  @Query(() => [Compass], { nullable: true })
  compasses(@Arg('mishap', () => String) mishap: string, @Ctx() context: Context): unknown {
    return MISHAPS[mishap]!(context);
  }

  @Access('signed-in')
  @Mutation(() => SurveyPayload)
  survey(@Arg('id', () => ID) id: string, @Send() send: Send): Promise<Payload> {
    return send(sheet.commands.survey(id, { region: 'new', legendLength: 1_000_000, placeCount: 0 }));
  }

  @Access('signed-in')
  @Live(() => Sheet)
  sheetUpdated(@Arg('id', () => ID) id: string, @Ctx() { watch }: Context): Changes<object> {
    return watch.row(sheets, id);
  }

  @Access('signed-in')
  @Live(() => Sheet)
  regionUpdated(@Arg('region', () => String) region: string, @Ctx() { watch }: Context): Changes<object> {
    return watch.list(sheets, 'all', { region, first: 500 });
  }
}

export const atlasModule = defineModule({
  name: 'atlas',
  aggregates: [sheet],
  projections: [sheets],
  resolvers: [AtlasResolvers],
});
