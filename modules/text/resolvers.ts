import { Access, badInput, mutation, objectType, payloadType, resolversFor, type Context } from 'tidemark';
import { Arg, Ctx, Int, Query, Resolver } from 'type-graphql';
import { text } from './text.js';
import { wordCounts } from './word-counts.js';
import { rowIdOf, wordsOf } from './words.js';

const ADMINS = { roles: ['admin'] };

const WordCount = objectType('WordCount', wordCounts, { expose: ['word', 'count'] });
type WordCount = InstanceType<typeof WordCount>;

export const textResolvers = resolversFor(WordCount, {
  access: ADMINS,
  mutation: {
    publishText: mutation(text.commands.publishText, { input: false, payload: payloadType('PublishTextPayload') }),
  },
});

function oneWord(given: string): string {
  const words = wordsOf(given);
  if (words.length !== 1) throw badInput('word', `expected one word; got ${words.length}`);
  return words[0]!;
}

@Resolver()
export class WordQueries {
  @Access(ADMINS)
  @Query(() => WordCount, { nullable: true })
  wordCount(@Arg('word', () => String) word: string, @Ctx() { read }: Context): Promise<WordCount | null> {
    return read.row(wordCounts, rowIdOf(oneWord(word)));
  }

  @Access(ADMINS)
  @Query(() => [WordCount], { description: 'The most frequent first.' })
  async topWords(
    @Arg('first', () => Int, { nullable: true, defaultValue: 20 }) first: number | null,
    @Ctx() { read }: Context,
  ): Promise<WordCount[]> {
    return (await read.page(wordCounts, 'top', { first })).nodes;
  }
}
