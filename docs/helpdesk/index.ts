import { defineModule } from 'tidemark';
import { PhoneCalls } from './by-hand.js';
import { requesterResolvers, ticketResolvers } from './resolvers.js';
import { requesters, tickets } from './rows.js';
import { ticket } from './ticket.js';

export const helpdeskModule = defineModule({
  name: 'helpdesk',
  aggregates: [ticket],
  projections: [tickets, requesters],
  resolvers: [ticketResolvers, requesterResolvers, PhoneCalls],
});
