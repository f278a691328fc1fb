import { expect, test } from '@jest/globals';
import { stateOf } from 'tidemark';
import { checkProjection, given, givenStreams, simulate, stream } from 'tidemark/testing';
import { helpdeskModule } from './index.js';
import { requesters, tickets } from './rows.js';
import { ticket } from './ticket.js';

const request = { subject: 'No sound', priority: 'low', dueAt: null } as const;
const opened = { type: 'TicketOpened', data: { ...request, requesterId: 'user-1' } } as const;
const billed = { type: 'WorkBilled', data: { amount: '4.50' } } as const;
const solved = { type: 'TicketSolved', data: {} } as const;

test('work is billed until the ticket is solved', () => {
  const bill = ticket.commands.bill('T-1', { amount: '4.50' });
  given(ticket, [opened]).when(bill).thenEvents([billed]);
  given(ticket, [opened, solved]).when(bill).thenRefused({ code: 'REJECTED', reason: 'SOLVED' });
});

test('rows add up, however the events arrive', async () => {
  const streams = [stream(ticket, 'T-1', [opened, billed, billed]), stream(ticket, 'T-2', [opened])];
  givenStreams(tickets, streams).thenRow('T-1', { cost: '9.00' });
  await checkProjection(requesters, streams);
});

test('a new ticket belongs to its caller', async () => {
  const app = await simulate({ modules: [helpdeskModule] });
  const { receipt, events } = await app.send(ticket.commands.open(request));
  expect(stateOf(ticket, events)).toEqual({ requesterId: 'tester', solved: false });
  app.rows(tickets).thenRow(receipt.streamId, { subject: 'No sound' });
  await app.close();
});
