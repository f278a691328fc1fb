import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { TestApp } from 'tidemark/testing';
import { SETTINGS } from '../fixtures/formats/play-events.js';
import { loadPostgres } from '../fixtures/formats/postgres.js';
import { admin, PATIENT } from '../support/ledger.js';
import { startPostgresServers, type PostgresServers } from '../support/postgres.js';
import { startShipped } from '../support/shipped.js';
import { answersAsBefore, isSeen, loadNamespace, readDump, rebuildsAlike } from '../support/stored-dump.js';

// The PostgreSQL half of stored-formats.test.ts, from test/fixtures/formats/play-tables.js. A replication slot cannot be
// dumped, so the connector is a new one.
const dump = readDump('1/tables');

let servers: PostgresServers;
let app: TestApp;

beforeAll(async () => {
  servers = await startPostgresServers();
  const env = { ...SETTINGS, ...servers.settings, ...(await loadNamespace(dump)) };
  // A gateway does not touch the database before its first command.
  app = await startShipped(['banking'], { roles: ['gateway'], env });
  await loadPostgres(app.env, dump.postgres);
}, 400_000);

afterAll(() => Promise.resolve(app?.dispose()).finally(() => servers?.stop()));

describe('with a gateway alone', () => {
  answersAsBefore(dump, () => app);

  test('a token is not honoured while the rows lack its write', async () => {
    expect(await isSeen(app, dump, 'rename', 0)).toBe(false);
  });
});

describe('with a relay and a projector', () => {
  beforeAll(async () => {
    await app.another({ roles: ['relay', 'projector'], env: {} });
    await app.caughtUp();
  });

  test('every token is honoured, and the last command reaches the rows', async () => {
    for (const name of Object.keys(dump.commands)) {
      expect([name, await isSeen(app, dump, name, 30_000)]).toEqual([name, true]);
    }
    const { query, data } = dump.reads['bank-users'];
    const { lastAppliedVersion } = data.bankUser;
    expect((await app.data(query)).bankUser).toEqual({
      ...data.bankUser,
      name: 'Alicia',
      lastAppliedVersion: lastAppliedVersion + 1,
      revision: expect.any(String),
    });
  });

  test('a stream takes a new command at its next version', async () => {
    const { version } = dump.commands.rename.data.renameBankUser.receipt;
    const rename = `mutation { renameBankUser(userId: "u123", name: "Al", expectedVersion: ${version}) {
      receipt { version } user { name }
    } }`;
    expect(await app.data(rename, {}, { headers: PATIENT })).toEqual({
      renameBankUser: { receipt: { version: version + 1 }, user: { name: 'Al' } },
    });
  });

  test('reconciliation finds no drift', async () => {
    await app.caughtUp();
    const { reconcile } = await admin(app, 'mutation { reconcile { rows drift undecided } }');
    expect(reconcile).toEqual({ rows: 4, drift: 0, undecided: 0 });
  });

  // A row of tables counts the changes folded into it, and a rebuild reads each table row once.
  test('a rebuild gives the same rows', () => rebuildsAlike(app, dump, ['revision', 'lastAppliedVersion']));
});
