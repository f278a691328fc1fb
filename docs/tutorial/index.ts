import { defineModule } from 'tidemark';
import { expireHolds } from './expire-holds.js';
import { LocalTime } from './local-time.js';
import { member } from './member.js';
import { workshopResolvers } from './resolvers.js';
import { workshop } from './workshop.js';
import { workshops } from './workshops.js';

export const workshopsModule = defineModule({
  name: 'workshops',
  aggregates: [workshop, member],
  projections: [workshops],
  reactions: [expireHolds],
  resolvers: [workshopResolvers, LocalTime],
});
