import { test } from '@jest/globals';
import { givenStreams, simulate, stream } from 'tidemark/testing';
import { HOLD_MS } from './expire-holds.js';
import { workshopsModule } from './index.js';
import { workshop } from './workshop.js';
import { workshops } from './workshops.js';

const details = { title: 'Bookbinding', startsAt: '2030-05-01T09:00:00.000Z', seats: 2 };

test('a hold that is not confirmed frees its seat', async () => {
  const app = await simulate({ modules: [workshopsModule] });
  const { streamId: id } = (await app.send(workshop.commands.schedule({ ...details, language: 'en' }))).receipt;
  await app.send(workshop.commands.hold(id, { guest: 'user-1' }));
  await app.send(workshop.commands.hold(id, { guest: 'user-2' }));
  await app.send(workshop.commands.confirm(id, { guest: 'user-1' }));
  await app.advance(HOLD_MS - 1);
  app.rows(workshops).thenRow(id, { free: 0, full: true });
  await app.advance(1);
  app.rows(workshops).thenRow(id, { free: 1, full: false });
  await app.close();
});

test('a workshop that was stored with no language is in English', () => {
  const stored = stream(workshop, 'old', [{ type: 'WorkshopScheduled', dataversion: 1, data: details }]);
  givenStreams(workshops, [stored]).thenRow('old', { language: 'en' });
});
