import { bigInteger, dateTime, decimal, defineProjection, identifier, money } from 'tidemark';
import { z } from 'zod';
import { add, request, ticket } from './ticket.js';

export const tickets = defineProjection({
  name: 'tickets',
  version: 1,
  from: ticket,
  row: request.extend({
    requesterId: identifier(),
    openedAt: dateTime(),
    solved: z.boolean().default(false),
    cost: money().default('0.00').describe('All the work that has been billed.'),
    bills: z.array(z.object({ amount: money(), agentId: z.string().nullable() })).default([]),
  }),
  evolve: {
    TicketOpened: (row, data, { time }) => ({ ...row, ...data, openedAt: time }),
    WorkBilled: (row, { amount }, { actor }) => ({
      ...row,
      cost: add(row.cost, amount),
      bills: [...row.bills, { amount, agentId: actor }],
    }),
    TicketSolved: (row) => ({ ...row, solved: true }),
  },
  lists: {
    newest: { filters: ['requesterId', 'solved'], sort: { openedAt: 'desc' } },
    dearest: { sort: { cost: 'desc' } },
  },
  access: { owner: 'requesterId', roles: ['agent'] },
});

export const requesters = defineProjection({
  name: 'requesters',
  version: 1,
  from: ticket,
  row: z.object({ opened: z.int().default(0) }),
  evolve: {
    TicketOpened: { key: ({ requesterId }) => requesterId, fold: ({ opened }) => ({ opened: opened + 1 }) },
  },
  access: { owner: 'id', roles: ['agent'] },
});

export const usage = z.object({ bytes: bigInteger(), pricePerByte: decimal() });
