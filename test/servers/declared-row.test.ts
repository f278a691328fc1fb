import { afterAll, expect, test } from '@jest/globals';
import { defineModule } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { auctionModule, entry, lot } from '../support/auction.js';
import { collection } from '../support/ledger.js';
import { pagedIds } from '../support/paging.js';
import { plainLots, plainModule } from '../support/plain-lots.js';

const SERVING = ['gateway', 'relay', 'projector'] as const;

let app: TestApp;

afterAll(() => app?.dispose());

test('a projection that declares its row later gets the order of that row, with no rebuild', async () => {
  const enter = (at: TestApp, title: string) =>
    at.send(lot.commands.enter(title, { title, room: 'West', estimate: null, serial: null, closesAt: null }));
  const titles = (at: TestApp) => pagedIds(at, 'plain', 20, 'list: "fromA"');

  app = await startTestApp({ modules: [auctionModule, plainModule], roles: SERVING });
  for (const title of ['Hamlet', '1984', '300']) await enter(app, title);
  await app.caughtUp();
  expect(await titles(app)).toEqual(['300', '1984', 'Hamlet']);

  const declared = defineModule({ ...plainModule, projections: [{ ...plainLots, row: entry }] });
  const newer = await app.another({ modules: [auctionModule, declared] });
  await enter(app, '42');
  await enter(newer, 'aida');

  const rows = await collection(app, 'rows.plain-lots.1');
  await eventually(async () => expect(await rows.indexExists('order.form:title_1__id_1')).toBe(false), 90_000);
  await newer.caughtUp();
  for (const gateway of [app, newer]) expect(await titles(gateway)).toEqual(['1984', '300', '42', 'aida', 'Hamlet']);
  expect(await newer.app.engine.board.readControl('plain-lots')).toMatchObject({ live: { generation: 1 }, next: null });
});
