import { defineModule } from 'tidemark';
import { policyCoverage } from './coverage.js';
import { examples } from './examples.js';
import { policy } from './policy.js';
import { Endorsements, policyResolvers } from './resolvers.js';

export const policiesModule = defineModule({
  name: 'policies',
  aggregates: [policy],
  projections: [policyCoverage],
  resolvers: [policyResolvers, Endorsements],
  examples,
});
