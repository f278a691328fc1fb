import { defineProjection, defineTopic } from 'tidemark';
import { z } from 'zod';
import { lineSplitOutput } from './streams.js';
import { rowIdOf } from './words.js';

const wordCount = z.object({ word: z.string(), count: z.int() });

export const wordCountOutput = defineTopic({
  name: 'streams-wordcount-output',
  format: 'json',
  schema: wordCount,
});

export const wordCounts = defineProjection({
  name: 'word-counts',
  version: 1,
  from: lineSplitOutput,
  row: wordCount,
  initial: () => ({ count: 0 }),
  evolve: {
    'streams-linesplit-output': { key: rowIdOf, fold: ({ count }, word) => ({ word, count: count + 1 }) },
  },
  lists: { top: { sort: { count: 'desc', word: 'asc' } } },
  publishTo: wordCountOutput,
});
