import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { bankingModule } from '../../modules/banking/index.js';
import { appSchema } from '../../src/app/schema.js';
import { ADMIN, OWNER, rootFields, walk, type Expectation } from '../support/access-walk.js';
import { sql, startPostgresServers, type PostgresServers } from '../support/postgres.js';
import { soon } from '../support/reactors.js';
import { watchForScans } from '../support/scans.js';

let servers: PostgresServers;
let app: TestApp;
let scans: () => Promise<string[]>;

const run = (text: string) => sql(app.env.POSTGRES_URL, text);

async function user(): Promise<string> {
  await run(`INSERT INTO "user" VALUES ('ann', 'Name') ON CONFLICT DO NOTHING`);
  return 'userId: "ann"';
}

async function account(id: string = randomUUID()): Promise<string> {
  await user();
  await run(`INSERT INTO account (id, user_id, type) VALUES ('${id}', 'ann', 'savings')`);
  return `accountId: "${id}"`;
}

async function card(id: string = randomUUID()): Promise<string> {
  await account(id);
  await run(`INSERT INTO cards (id, account_id, type) VALUES ('${id}', '${id}', 'debit')`);
  return `cardId: "${id}"`;
}

beforeAll(async () => {
  servers = await startPostgresServers();
  app = await startTestApp({
    modules: [bankingModule],
    roles: ['gateway', 'relay', 'projector'],
    env: servers.settings,
  });
  await card('first');
  await soon(async () =>
    expect((await app.data('{ bankCards(accountId: "first") { id } }')).bankCards).toHaveLength(1),
  );
  scans = await watchForScans(app);
}, 400_000);

afterAll(async () => {
  await app?.dispose().finally(() => servers.stop());
});

const and = (made: () => Promise<string>, rest: string) => async () => `${await made()}, ${rest}`;

const BANKING: Record<string, Expectation> = {
  bankUser: [OWNER, 'id: "ann"'],
  bankAccounts: [OWNER, 'userId: "ann"'],
  bankCards: [OWNER, 'accountId: "first"'],
  bankUserUpdated: [OWNER, 'id: "ann"'],
  registerBankUser: [ADMIN, 'name: "New"'],
  renameBankUser: [OWNER, and(user, 'name: "Other"')],
  removeBankUser: [OWNER, user],
  openBankAccount: [OWNER, and(user, 'type: LOAN')],
  setBankAccountNotes: [OWNER, and(account, 'notes: "Note"')],
  closeBankAccount: [OWNER, account],
  issueBankCard: [OWNER, and(account, 'type: DEBIT, limit: 1')],
  setBankCardLimit: [OWNER, and(card, 'limit: 2')],
  removeBankCard: [OWNER, card],
  setBankCardControls: [OWNER, and(card, 'controls: { frozen: true }')],
  removeBankCardControls: [OWNER, card],
};

test.each(rootFields(appSchema([bankingModule])))(
  'the $operation $field.name serves only those it is for (P13)',
  (root) => walk(app, root, BANKING[root.field.name]),
);

test('nothing that the walk asked for has scanned a collection', async () => {
  expect(await scans()).toEqual([]);
});
