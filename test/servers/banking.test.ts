import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { bankingModule } from '../../modules/banking/index.js';
import { listDeadLetters } from '../../src/admin/dead-letters.js';
import { followRebuild, startRebuild } from '../../src/admin/rebuild.js';
import { reconcile } from '../../src/admin/reconcile.js';
import { Member } from '../../src/kafka/member.js';
import { interruptServer, resumeServer } from '../../src/local-servers/index.js';
import { callConnect, sql, startPostgresServers, type PostgresServers } from '../support/postgres.js';

let servers: PostgresServers;
let app: TestApp;
let gateway: TestApp;

const USER = `query ($id: ID!) { bankUser(id: $id) {
  name lastAppliedVersion accounts { id type balance openedOn notes cards { id type limit controls { frozen } } }
} }`;
const TOPIC = 'bank-changes';

const run = (text: string, values?: unknown[]) => sql(app.env.POSTGRES_URL, text, values);
const capture = () => gateway.app.engine.postgres.captures[0]!;
const connector = (method: string, path: string) =>
  callConnect(app.env.KAFKA_CONNECT_URL, method, `/${capture().name}${path}`);
const codeOf = (response: { errors?: readonly any[] }) => response.errors?.[0].extensions.code;

async function user(id: string) {
  await gateway.caughtUp();
  return (await gateway.data(USER, { id })).bankUser;
}

/** The user `id`, with the account `<id>-a` and its card `<id>-c`. */
function addUser(id: string) {
  return run(`INSERT INTO "user" VALUES ('${id}', 'Name');
    INSERT INTO account (id, user_id, type) VALUES ('${id}-a', '${id}', 'savings');
    INSERT INTO cards (id, account_id, type) VALUES ('${id}-c', '${id}-a', 'debit')`);
}

async function rows() {
  const { rows } = gateway.app;
  return (await rows.open(rows.models[0]!)).store.rows();
}

async function dropRecords() {
  const { brokers } = gateway.app.engine;
  const partitions = [{ partition: 0, offset: '-1' }];
  await brokers.withAdmin((admin) => admin.deleteTopicRecords({ topic: brokers.prefix + TOPIC, partitions }));
}

beforeAll(async () => {
  servers = await startPostgresServers();
  gateway = await startTestApp({ modules: [bankingModule], roles: ['gateway', 'relay'], env: servers.settings });
  app = await gateway.another({ roles: ['projector'], env: {} });
  await gateway.caughtUp();
}, 400_000);

afterAll(async () => {
  await gateway?.dispose().finally(() => servers.stop());
});

describe('commands', () => {
  const OPEN = `mutation ($userId: ID!, $commandId: ID, $type: AccountType = LOAN) {
    openBankAccount(userId: $userId, type: $type, commandId: $commandId) { id receipt { version token replayed } }
  }`;

  test('the demo data is Alice, her savings account and its debit card', async () => {
    const { receipt } = await gateway.send(bankingModule.demoData[0]!);
    const query = `{ bankUser(id: "u123") { name kyc { verified } addresses { city } metadata { language } }
      bankAccounts(userId: "u123") { id type metadata { currency } } bankCards(accountId: "a456") { id type limit } }`;
    expect(await gateway.data(query, {}, { after: receipt.token, headers: { 'tidemark-wait': '30000' } })).toEqual({
      bankUser: {
        name: 'Alice',
        kyc: { verified: true },
        addresses: [{ city: 'Galway' }],
        metadata: { language: 'en' },
      },
      bankAccounts: [{ id: 'a456', type: 'SAVINGS', metadata: { currency: 'USD' } }],
      bankCards: [{ id: 'c789', type: 'DEBIT', limit: '50000.00' }],
    });
  });

  test("each mutation's payload shows every table that its transaction touched", async () => {
    const change = async (call: string) => {
      const fields =
        'name kyc { verified } accounts { notes metadata { currency } cards { limit controls { frozen online } } }';
      const options = { headers: { 'tidemark-wait': '30000' } };
      return (await gateway.data(`mutation { it: ${call} { id user { ${fields} } } }`, {}, options)).it;
    };
    const name = `Robert'); DROP TABLE "user"; -- $1`;
    const bob = await change(`registerBankUser(name: ${JSON.stringify(name)})`);
    expect(bob.user).toEqual({ name, kyc: { verified: false }, accounts: [] });
    expect((await change(`renameBankUser(userId: "${bob.id}", name: "Bob")`)).user.name).toBe('Bob');
    const account = await change(`openBankAccount(userId: "${bob.id}", type: FIXED_DEPOSIT)`);
    expect(account.user.accounts).toEqual([{ notes: null, metadata: { currency: 'USD' }, cards: [] }]);
    expect((await change(`setBankAccountNotes(accountId: "${account.id}", notes: "n")`)).user.accounts[0].notes).toBe(
      'n',
    );
    const card = await change(`issueBankCard(accountId: "${account.id}", type: FOREX, limit: "99999999999999999.99")`);
    expect(card.user.accounts[0].cards).toEqual([
      { limit: '99999999999999999.99', controls: { frozen: false, online: true } },
    ]);
    const cardsAfter = async (call: string, rest = '') =>
      (await change(`${call}(cardId: "${card.id}" ${rest})`)).user.accounts[0].cards;
    expect(await cardsAfter('setBankCardControls', 'controls: { frozen: true }')).toMatchObject([
      { controls: { frozen: true, online: true } },
    ]);
    expect(await cardsAfter('setBankCardLimit', 'limit: 5')).toMatchObject([{ limit: '5.00' }]);
    expect(await cardsAfter('removeBankCardControls')).toMatchObject([{ controls: null }]);
    expect(await cardsAfter('removeBankCard')).toEqual([]);
    expect((await change(`closeBankAccount(accountId: "${account.id}")`)).user.accounts).toEqual([]);
    expect((await change(`removeBankUser(userId: "${bob.id}")`)).user).toBeNull();
    expect(await user(bob.id)).toBeNull();
  });

  test('a command id takes effect once, also when its repeats arrive together', async () => {
    await addUser('once');
    const variables = { userId: 'once', commandId: 'c1' };
    const answers = await Promise.all(
      [1, 2, 3, 4].map(async () => (await gateway.data(OPEN, variables)).openBankAccount),
    );
    expect(new Set(answers.map(({ id, receipt }) => `${id} ${receipt.version}`)).size).toBe(1);
    expect(answers.filter(({ receipt }) => !receipt.replayed)).toHaveLength(1);
    expect(codeOf(await gateway.request(OPEN, { ...variables, type: 'CREDIT' }))).toBe('COMMAND_ID_REUSED');
    const keyed = () => gateway.data(OPEN, { userId: 'once' }, { headers: { 'idempotency-key': 'k' } });
    expect((await keyed()).openBankAccount.id).toBe((await keyed()).openBankAccount.id);
    expect((await user('once')).accounts).toHaveLength(3);
  });

  test('a refused command says why and changes nothing', async () => {
    await addUser('kept');
    await run(`UPDATE account SET balance = 1 WHERE id = 'kept-a'`);
    const refusal = async (call: string) => codeOf(await gateway.request(`mutation { ${call} { id } }`));
    expect(await refusal('removeBankUser(userId: "kept")')).toBe('REJECTED');
    expect(await refusal('removeBankCard(cardId: "none")')).toBe('NOT_FOUND');
    expect(await refusal('removeBankCard(cardId: "kept-c", expectedVersion: 3)')).toBe('VERSION_CONFLICT');
    expect(await refusal('setBankCardLimit(cardId: "kept-c", limit: -1)')).toBe('BAD_USER_INPUT');
    expect(await refusal('removeBankCard(cardId: "a\\u0000")')).toBe('BAD_USER_INPUT');
    expect((await user('kept')).accounts).toMatchObject([{ balance: '1.00', cards: [{ limit: '50000.00' }] }]);
  });

  test("a customer reads and changes their own data and nobody else's", async () => {
    await addUser('mine');
    await gateway.caughtUp();
    for (const operation of [
      '{ bankUser(id: "mine") { id } }',
      '{ bankAccounts(userId: "mine") { id } }',
      '{ bankCards(accountId: "mine-a") { id } }',
      'mutation { openBankAccount(userId: "mine", type: LOAN) { id } }',
      'mutation { issueBankCard(accountId: "mine-a", type: DEBIT, limit: 1) { id } }',
      'mutation { removeBankCard(cardId: "mine-c") { id } }',
    ]) {
      expect(codeOf(await gateway.request(operation, {}, { as: { sub: 'other' } }))).toBe('FORBIDDEN');
      expect(codeOf(await gateway.request(operation, {}, { as: { sub: 'mine' } }))).toBeUndefined();
    }
  });
});

describe('plain SQL', () => {
  test('a subscriber gets each change with a higher version, and then the removal', async () => {
    await addUser('live');
    await gateway.caughtUp();
    const { messages } = gateway.subscribe(
      'subscription { it: bankUserUpdated(id: "live") { lastAppliedVersion accounts { balance } } }',
    );
    const first = await eventually(() => messages[0]!.data.it);
    await run(`UPDATE account SET balance = 19.99 WHERE id = 'live-a'`);
    const changed = { lastAppliedVersion: first.lastAppliedVersion + 1, accounts: [{ balance: '19.99' }] };
    await eventually(() => expect(messages.at(-1)!.data.it).toEqual(changed));
    await run(`DELETE FROM "user" WHERE id = 'live'`);
    await eventually(() => expect(messages.at(-1)!.data.it).toBeNull());
  });

  test('a large value outlives an update and a change of key, and NULL is not the default', async () => {
    await addUser('large');
    const notes = `(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 3000) n)`;
    const [{ text }] = await run(`UPDATE account SET notes = ${notes} WHERE id = 'large-a' RETURNING notes AS text`);
    await run(
      `UPDATE account SET balance = 2 WHERE id = 'large-a'; UPDATE cards SET "limit" = NULL WHERE id = 'large-c'`,
    );
    expect((await user('large')).accounts).toMatchObject([{ balance: '2.00', notes: text, cards: [{ limit: null }] }]);
    await run(`UPDATE account SET id = 'large-b' WHERE id = 'large-a'`);
    expect((await user('large')).accounts).toMatchObject([{ id: 'large-b', notes: text, cards: [{ id: 'large-c' }] }]);
  });

  test('a row with an unexpected value is parked alone, until it is put right', async () => {
    await addUser('odd');
    await run(
      `INSERT INTO cards VALUES ('odd-d', 'odd-a', 'gift', 1); UPDATE account SET opened_on = 'infinity' WHERE id = 'odd-a'`,
    );
    expect((await user('odd')).accounts).toMatchObject([{ openedOn: null, cards: [{ id: 'odd-c' }] }]);
    const parked = async () => (await gateway.request(USER, { id: 'odd' })).extensions.freshness.parked;
    expect(await parked()).toBe(2);
    expect(await listDeadLetters(gateway.app.engine, 10)).toContainEqual(
      expect.objectContaining({ key: 'accounts.cards/["odd-d"]', cause: 'type: expected one of debit, credit, forex' }),
    );
    await run(
      `UPDATE cards SET type = 'forex' WHERE id = 'odd-d'; UPDATE account SET opened_on = '2024-02-29' WHERE id = 'odd-a'`,
    );
    expect((await user('odd')).accounts).toMatchObject([{ openedOn: '2024-02-29', cards: [{}, { type: 'FOREX' }] }]);
    expect(await parked()).toBe(0);
  });

  test('TRUNCATE removes the rows, and keeps those that follow it', async () => {
    await addUser('cut');
    await gateway.caughtUp();
    await run(`TRUNCATE cards CASCADE; INSERT INTO cards VALUES ('cut-d', 'cut-a', 'credit')`);
    expect((await user('cut')).accounts[0].cards).toMatchObject([{ id: 'cut-d' }]);
  });

  test('a column or a table that is not declared never reaches Kafka', async () => {
    await addUser('private');
    await run(`INSERT INTO user_kyc VALUES ('private', true, NULL, 'passport-1');
      CREATE TABLE secrets (id text PRIMARY KEY); INSERT INTO secrets VALUES ('passport-2');
      UPDATE "user" SET name = 'the last change' WHERE id = 'private'`);
    const member = new Member(gateway.app.engine.brokers, 'onlooker', [{ topic: TOPIC, floor: undefined }], () => {});
    let seen = '';
    await member.join();
    await eventually(() => {
      seen += member
        .take()
        .records.map(({ value }) => value)
        .join();
      expect(seen).toContain('the last change');
    }).finally(() => member.leave());
    expect(seen).toContain('"verified":true');
    expect(seen).not.toMatch(/passport-|document_number/);
  });

  test('the slot moves on while only other tables are busy, and its size is a metric', async () => {
    const [{ end }] = await run(
      'CREATE TABLE busy AS SELECT generate_series(1, 50000); SELECT pg_current_wal_lsn() AS end',
    );
    const moved = 'SELECT FROM pg_replication_slots WHERE slot_name = $1 AND confirmed_flush_lsn > $2';
    await eventually(async () => expect(await run(moved, [capture().name, end])).toHaveLength(1));
    const headers = { authorization: `Bearer ${await gateway.token('scraper', ['metrics'])}` };
    const metrics = await (await fetch(`${gateway.url}/metrics`, { headers })).text();
    expect(metrics).toMatch(/^tidemark_postgres_slot_retained_bytes\{source="bank"\} \d+$/m);
  });
});

describe('operations', () => {
  test('asOf stands still and a token is not reached while the connector is stopped', async () => {
    await addUser('stale');
    await gateway.caughtUp();
    await capture().client()!.stop();
    const stoppedAt = Date.now();
    const { it } = await gateway.data(
      'mutation { it: renameBankUser(userId: "stale", name: "New") { receipt { token } } }',
    );
    const read = (wait: string) =>
      gateway.request(USER, { id: 'stale' }, { after: it.receipt.token, headers: { 'tidemark-wait': wait } });
    const { data, extensions } = await read('1500');
    expect([data.bankUser.name, extensions.freshness.caughtUp]).toEqual(['Name', false]);
    expect(Date.parse(extensions.freshness.asOf!)).toBeLessThan(stoppedAt);
    await connector('PUT', '/resume');
    await eventually(async () => expect((await read('0')).extensions.freshness.caughtUp).toBe(true), 90_000);
    expect((await read('0')).data.bankUser.name).toBe('New');
  });

  test('reconcile finds where the documents differ from PostgreSQL, and repairs them', async () => {
    for (const id of ['changed', 'missing', 'unseen']) await addUser(id);
    await gateway.caughtUp();
    const documents = await rows();
    await documents.updateOne({ _id: 'changed' }, { $set: { 'data.accounts.0.balance': '7.00' } });
    await documents.deleteOne({ _id: 'missing' });
    await documents.insertOne({ _id: 'orphan', version: 1, revision: '0', data: { name: 'Nobody' } });
    await run(`BEGIN; ALTER PUBLICATION ${capture().name} DROP TABLE cards; DELETE FROM cards WHERE id = 'unseen-c';
      ALTER PUBLICATION ${capture().name} ADD TABLE cards; COMMIT`);

    const check = (repair: boolean) => reconcile(gateway.app.engine, { projection: 'bank-users', repair });
    const { findings } = await check(false);
    expect(findings.map(({ row, kind, fields }) => `${row} ${kind} ${fields}`).sort()).toEqual([
      'changed changed accounts[0].balance',
      'missing missing (row)',
      'orphan orphan (row)',
      'unseen changed accounts[0].cards[0]',
    ]);
    expect(await check(true)).toMatchObject({ repaired: 4, drift: 0 });
    expect(await check(false)).toMatchObject({ findings: [] });
  });

  test('a rebuild gives the same documents after Kafka has dropped the records', async () => {
    const { engine } = gateway.app;
    const documents = async () =>
      (await rows()).find({ data: { $ne: null } }, { projection: { data: 1 }, sort: { _id: 1 } }).toArray();
    await addUser('rebuilt');
    await gateway.caughtUp();
    const before = await documents();
    await dropRecords();
    const copy = await startRebuild(engine, 'bank-users');
    for await (const report of followRebuild(engine, 'bank-users', copy)) expect(report.blockedBy).toBeNull();
    expect((await rows()).collectionName).toBe('rows.bank-users.2');
    expect(await documents()).toEqual(before);
  });

  test('a projector whose records Kafka has dropped catches up from PostgreSQL, deletes included', async () => {
    await addUser('gap');
    await gateway.caughtUp();
    await app.stop();
    const [{ end }] =
      await run(`DELETE FROM cards WHERE id = 'gap-c'; UPDATE "user" SET name = 'Later' WHERE id = 'gap';
      COMMIT; SELECT (pg_current_wal_lsn() - '0/0')::float8 AS end`);
    await eventually(async () => expect((await capture().slot())!.confirmed).toBeGreaterThan(end));
    await dropRecords();
    app = await gateway.another({ roles: ['projector'], env: {} });
    expect(await user('gap')).toMatchObject({ name: 'Later', accounts: [{ cards: [] }] });
  });

  test('removing the connector frees its slot, and a new one brings what changed meanwhile', async () => {
    await addUser('anew');
    await gateway.caughtUp();
    await capture().remove();
    expect(await run('SELECT slot_name FROM pg_replication_slots UNION SELECT pubname FROM pg_publication')).toEqual(
      [],
    );
    await expect(connector('GET', '')).rejects.toThrow('not found');
    await run(`DELETE FROM cards WHERE id = 'anew-c'; UPDATE "user" SET name = 'Later' WHERE id = 'anew'`);
    await capture().register({ exactly: true });
    expect(await user('anew')).toMatchObject({ name: 'Later', accounts: [{ cards: [] }] });
  });

  test('while PostgreSQL is away, queries answer and commands are UNAVAILABLE', async () => {
    await addUser('away');
    await gateway.caughtUp();
    const rename = 'mutation { renameBankUser(userId: "away", name: "Back") { id } }';
    await interruptServer(servers.directory, 'postgres', 'SIGKILL');
    try {
      await eventually(async () =>
        expect(codeOf(await gateway.request('mutation { removeBankCard(cardId: "none") { id } }'))).toBe('UNAVAILABLE'),
      );
      expect((await gateway.data(USER, { id: 'away' })).bankUser.name).toBe('Name');
    } finally {
      await resumeServer(servers.directory, 'postgres');
    }
    await gateway.data(rename);
    expect((await user('away')).name).toBe('Back');
  });
});
