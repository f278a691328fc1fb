import { fromCents, list, mutation, objectType, pageOf, payloadType, resolversFor, row, type SentOf } from 'tidemark';
import { z } from 'zod';
import { requesters, tickets } from './rows.js';
import { ticket } from './ticket.js';

export const Requester = objectType('Requester', requesters, { expose: ['opened'] });

export const Ticket = objectType('Ticket', tickets, {
  expose: ['subject', 'priority', 'dueAt', 'solved', 'cost'],
  refer: { requester: [Requester, 'requesterId'] },
  access: { cost: { roles: ['agent'] } },
});
Ticket.nest('bills', 'Bill', { expose: ['amount'] });

const SolvePayload = payloadType('SolvePayload', {
  rows: { ticket: Ticket },
  fields: z.object({ changed: z.boolean() }),
  from: ({ events }: SentOf<typeof ticket.commands.solve>) => ({ changed: events.length > 0 }),
});

export const ticketResolvers = resolversFor(Ticket, {
  access: 'signed-in',
  query: {
    ticket: row(),
    tickets: list('newest'),
    dearestTickets: list('dearest', { access: { roles: ['agent'] } }),
  },
  mutation: {
    openTicket: ticket.commands.open,
    solveTicket: mutation(ticket.commands.solve, { expectedVersion: true, payload: SolvePayload }),
    billMinutes: mutation(ticket.commands.bill, {
      args: z.object({ minutes: z.int().min(1) }),
      before: async ({ minutes }, { read }, { id }) => {
        const centsPerMinute = (await read.row(tickets, id))?.priority === 'high' ? 200n : 100n;
        return { amount: fromCents(centsPerMinute * BigInt(minutes)) };
      },
    }),
  },
  subscription: { ticketUpdated: row(), ticketsUpdated: list('newest') },
});

export const requesterResolvers = resolversFor(Requester, {
  field: { tickets: pageOf(Ticket, 'newest', { by: 'requesterId' }) },
});
