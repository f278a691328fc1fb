import { defineModule } from 'tidemark';
import { textResolvers, WordQueries } from './resolvers.js';
import { forwardText, lineSplit, pipe } from './streams.js';
import { text } from './text.js';
import { wordCounts } from './word-counts.js';

export const textModule = defineModule({
  name: 'text',
  aggregates: [text],
  reactions: [forwardText],
  processors: [pipe, lineSplit],
  projections: [wordCounts],
  resolvers: [textResolvers, WordQueries],
});
