import { defineModule } from 'tidemark';
import { demoData } from './demo-data.js';
import { examples } from './examples.js';
import { bankAccounts, bankUsers } from './projections.js';
import { BankParts, bankResolvers } from './resolvers.js';

export const bankingModule = defineModule({
  name: 'banking',
  tableProjections: [bankUsers, bankAccounts],
  resolvers: [bankResolvers, BankParts],
  examples,
  demoData,
});
