import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { helpdeskModule } from './index.js';
import { ticket } from './ticket.js';

let app: TestApp;
beforeAll(async () => {
  app = await startTestApp({ modules: [helpdeskModule] });
});
afterAll(() => app?.dispose());

test('a subscriber sees a new ticket', async () => {
  const { messages } = app.subscribe('subscription { ticketsUpdated { subject } }');
  await app.send(ticket.commands.open({ subject: 'No sound', priority: 'low', dueAt: null }));
  await eventually(() => expect(messages.at(-1)?.data).toEqual({ ticketsUpdated: { subject: 'No sound' } }));
});

test('a requester sees their bills, and only an agent the cost', async () => {
  const [requester, agent] = [{ as: { sub: 'user-1' } }, { as: { sub: 'agent-1', roles: ['agent'] } }];
  const open = 'mutation { openTicket(input: { subject: "No picture", priority: HIGH }) { ticket { id } } }';
  const { id } = (await app.data(open, {}, requester)).openTicket.ticket;
  const bill = `mutation { billMinutes(id: "${id}", minutes: 6) { ticket { cost } } }`;
  expect(await app.data(bill, {}, agent)).toEqual({ billMinutes: { ticket: { cost: '12.00' } } });

  await app.caughtUp();
  const own = `{ ticket(id: "${id}") { bills { amount } requester { opened tickets { nodes { id } } } } }`;
  expect((await app.data(own, {}, requester)).ticket).toEqual({
    bills: [{ amount: '12.00' }],
    requester: { opened: 1, tickets: { nodes: [{ id }] } },
  });
  const { errors } = await app.request(`{ ticket(id: "${id}") { cost } }`, {}, requester);
  expect(errors).toMatchObject([{ extensions: { code: 'FORBIDDEN' } }]);

  const solve = `mutation { solveTicket(id: "${id}") { changed } }`;
  expect(await app.data(solve, {}, requester)).toEqual({ solveTicket: { changed: true } });
  expect(await app.data(solve, {}, requester)).toEqual({ solveTicket: { changed: false } });
});

test('a phone call that is logged twice under one id is one solved ticket', async () => {
  const agent = { as: { sub: 'agent-2', roles: ['agent'] } };
  const log = `mutation {
    logPhoneCall(commandId: "call-1", input: { subject: "Reset", priority: LOW }) { receipt { streamId token } }
  }`;
  const { receipt } = (await app.data(log, {}, agent)).logPhoneCall;
  expect((await app.data(log, {}, agent)).logPhoneCall.receipt.streamId).toBe(receipt.streamId);
  const solved = await app.data(
    '{ solvedTickets { nodes { id } } }',
    {},
    { as: { sub: 'agent-2' }, after: receipt.token },
  );
  expect(solved.solvedTickets.nodes).toEqual([{ id: receipt.streamId }]);
});
