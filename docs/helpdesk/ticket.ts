import {
  badInput,
  command,
  createCommand,
  dateTime,
  defineAggregate,
  defineEvents,
  forbidden,
  fromCents,
  hasRole,
  identifier,
  money,
  notFound,
  rejected,
  requireOwner,
  toCents,
  versioned,
} from 'tidemark';
import { z } from 'zod';

export const priority = z.enum(['low', 'high']).meta({ title: 'Priority' });
export const request = z.object({ subject: z.string().min(1), priority, dueAt: dateTime().nullable() });

const opened = z.object({ requesterId: identifier(), subject: z.string(), dueAt: dateTime().nullable() });

export const ticketEvents = defineEvents('ticket', {
  TicketOpened: versioned(opened).next(opened.extend({ priority }), (data) => ({ ...data, priority: 'low' as const })),
  WorkBilled: z.object({ amount: money() }),
  TicketSolved: z.object({}),
});

export const add = (first: string, second: string): string => fromCents(toCents(first) + toCents(second));

export const ticket = defineAggregate({
  ...ticketEvents,
  idPrefix: 'T-',
  initial: () => ({ requesterId: null as string | null, solved: false }),
  evolve: {
    TicketOpened: (state, { requesterId }) => ({ ...state, requesterId }),
    TicketSolved: (state) => ({ ...state, solved: true }),
  },
  commands: {
    open: createCommand(request, (_state, input, { actor, now }) => {
      if (input.dueAt && new Date(input.dueAt) < now) throw badInput('dueAt', 'expected a time in the future');
      return [{ type: 'TicketOpened', data: { ...input, requesterId: actor.sub! } }];
    }),
    bill: command(z.object({ amount: money() }), ({ requesterId, solved }, { amount }, { id, actor }) => {
      if (!hasRole(actor, 'agent')) throw forbidden('Only agents bill work.');
      if (requesterId === null) throw notFound(`There is no ticket ${id}.`);
      if (solved) throw rejected('SOLVED', 'The ticket is solved.');
      return [{ type: 'WorkBilled', data: { amount } }];
    }),
    solve: command(z.object({}), ({ requesterId, solved }, _input, { id, actor }) => {
      if (requesterId === null) throw notFound(`There is no ticket ${id}.`);
      requireOwner(actor, requesterId);
      return solved ? [] : [{ type: 'TicketSolved', data: {} }];
    }),
  },
});
