import { Access, command, createCommand, defineAggregate, defineModule, rejected, Send } from 'tidemark';
import { Arg, Field, ID, Int, Mutation, ObjectType, Query, Resolver, Root } from 'type-graphql';
import { z } from 'zod';

const Filled = z.object({ jars: z.int(), note: z.string().default('') });
const Named = z.object({ name: z.string() });

export const hive = defineAggregate({
  name: 'hive',
  events: { Filled, Named },
  initial: () => ({ jars: 0, name: '' }),
  evolve: {
    Filled: (state, { jars }) => Object.assign(state, { jars: state.jars + jars }),
    Named: (state, { name }) => ({ ...state, name }),
  },
  commands: {
    settle: createCommand(Named, (_, data) => [{ type: 'Named', data }]),
    rename: command(Named, (state, data) => (state.name === data.name ? [] : [{ type: 'Named', data }])),
    fill: command(Filled, (_, data) => [{ type: 'Filled', data }]),
    take: command(z.object({ jars: z.int() }), (state, { jars }) => {
      state.jars -= jars;
      if (state.jars < 0) throw rejected('TOO_FEW', 'There are too few jars.', state);
      return [{ type: 'Filled', data: { jars: -jars } }];
    }),
  },
});

export type Script = (send: Send, args: { id: string; jars: number[] }) => Promise<unknown>;

/** The body of the resolvers below, which each test writes for itself. */
export const resolver: { script: Script } = { script: () => Promise.resolve() };

async function work(send: Send, id: string, jars: number[]): Promise<string> {
  return JSON.stringify((await resolver.script(send, { id, jars })) ?? null);
}

@ObjectType()
class Apiary {
  id!: string;

  @Field(() => String)
  work(@Root() { id }: Apiary, @Arg('jars', () => [Int]) jars: number[], @Send() send: Send): Promise<string> {
    return work(send, id, jars);
  }
}

@Resolver()
class HiveResolvers {
  @Access('public')
  @Query(() => Boolean)
  open(): boolean {
    return true;
  }

  @Access('signed-in')
  @Mutation(() => String)
  work(
    @Arg('id', () => ID) id: string,
    @Arg('jars', () => [Int]) jars: number[],
    @Send({ expectedVersion: true }) send: Send,
  ): Promise<string> {
    return work(send, id, jars);
  }

  @Access('signed-in')
  @Mutation(() => Apiary)
  apiary(@Arg('id', () => ID) id: string): Pick<Apiary, 'id'> {
    return { id };
  }
}

export const hivesModule = defineModule({ name: 'hives', aggregates: [hive], resolvers: [HiveResolvers] });

export const WORK = `mutation ($id: ID!, $jars: [Int!]! = [], $commandId: ID, $expectedVersion: Int) {
  work(id: $id, jars: $jars, commandId: $commandId, expectedVersion: $expectedVersion)
}`;
