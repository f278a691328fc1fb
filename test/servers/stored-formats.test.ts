import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { TestApp } from 'tidemark/testing';
import { paymentProvider } from '../../modules/payments/provider.js';
import { CODE_HASH, SETTINGS } from '../fixtures/formats/play-events.js';
import { admin, PATIENT } from '../support/ledger.js';
import { dueWork, soon } from '../support/reactors.js';
import { line, PROVIDERS, SAGA } from '../support/saga.js';
import { startShipped } from '../support/shipped.js';
import { answersAsBefore, isSeen, loadNamespace, readDump, rebuildsAlike } from '../support/stored-dump.js';

// The dump is what a release stored, and test/fixtures/formats/play-events.js tells how it came about. It is never
// recorded again: code that cannot pass this cannot open its users' data. Each test goes on from the one before.
const dump = readDump('1/events');

const MODULES = [...SAGA, 'policies', 'text'];
/** The writes that the release had stored and not yet projected. */
const UNAPPLIED = ['lapse-parked', 'endorse-parked', 'in-kafka', 'in-outbox'];

let app: TestApp;

const orderId = (name: string): string => dump.commands[name].data.placeOrder.orderId;
const read = (name: string): Promise<any> => app.data(dump.reads[name].query);
const orderOf = async (id: string) => (await read('orders')).orders.nodes.find((order) => order.id === id);

beforeAll(async () => {
  const env = { ...SETTINGS, ...(await loadNamespace(dump)) };
  app = await startShipped(MODULES, { roles: ['gateway'], codeHash: CODE_HASH, env });
});

afterAll(() => app?.dispose());

describe('with a gateway alone', () => {
  answersAsBefore(dump, () => app);

  test('a cursor goes on where it did', async () => {
    expect(await app.data(dump.secondPage.query)).toEqual(dump.secondPage.data);
  });

  test('the parked streams are still listed', async () => {
    expect(await admin(app, dump.deadLetters.query)).toEqual(dump.deadLetters.data);
  });

  test('no token is honoured whose write the rows lack', async () => {
    for (const name of UNAPPLIED) expect([name, await isSeen(app, dump, name, 0)]).toEqual([name, false]);
  });
});

describe('with every role', () => {
  const untilStatus = (id: string, expected: object) =>
    soon(async () => expect(await orderOf(id)).toMatchObject(expected));
  let newOrder: string;

  beforeAll(async () => {
    app.standIn(paymentProvider).setMode(({ key }) => (key.endsWith(orderId('timing-out')) ? 'fail' : 'normal'));
    await app.another({ roles: ['relay', 'projector', 'reactor'] });
  });

  test.each(['awaiting-carrier', 'in-kafka', 'in-outbox'])('the saga of the order %s completes', async (name) => {
    await untilStatus(orderId(name), { status: 'COMPLETED' });
  });

  test('the pending timer fires', async () => {
    const failureReason = expect.stringContaining('took too long');
    await untilStatus(orderId('timing-out'), { status: 'FAILED', failureReason });
    app.standIn(paymentProvider).setMode('normal');
  });

  // The projection's stream may have gone on already: it is tried again whenever its events arrive again.
  test('after a redrive the parked streams have gone on', async () => {
    const { redrive } = await admin(app, 'mutation { redrive { key } }');
    expect(redrive).toContainEqual({ key: `order/${orderId('email-parked')}` });
    await soon(async () => {
      expect(await admin(app, dump.deadLetters.query)).toEqual({ deadLetters: [] });
      const { parked, sound } = await read('policy-coverage');
      expect(parked).toEqual({ ...sound, revision: expect.any(String) });
    });
  });

  test('every token is honoured', async () => {
    for (const name of Object.keys(dump.commands))
      expect([name, await isSeen(app, dump, name, 30_000)]).toEqual([name, true]);
  });

  test('a stream with a snapshot takes a new command at its next version', async () => {
    const before = dump.reads.products.data.products.nodes.find(({ id }) => id === 'bulb');
    const { addStock } = await app.data(
      `mutation ($version: Int) {
        addStock(productId: "bulb", quantity: 3, expectedVersion: $version) { product { available revision } }
      }`,
      { version: before.lastAppliedVersion },
      { headers: PATIENT },
    );
    expect(addStock.product.available).toBe(before.available + 3);
    expect(addStock.product.revision > before.revision).toBe(true);
  });

  test('a new text adds to the counts, and no old one is counted again', async () => {
    const { publishText } = await app.data('mutation { publishText(text: "tide in") { receipt { token } } }');
    const options = { after: publishText.receipt.token, headers: PATIENT };
    expect((await app.data(dump.reads['word-counts'].query, {}, options)).topWords).toEqual([
      { word: 'tide', count: 3 },
      { word: 'in', count: 2 },
      { word: 'out', count: 1 },
    ]);
  });

  test('a new order completes', async () => {
    const place = 'mutation ($input: PlaceOrderInput!) { placeOrder(input: $input) { orderId } }';
    const input = { customerId: 'bob', items: [line('lamp', 1, '12.50')] };
    newOrder = (await app.data(place, { input })).placeOrder.orderId;
    await untilStatus(newOrder, { status: 'COMPLETED' });
  });

  test('providers are asked for what was left to do, and for nothing that was done', async () => {
    const whole = [orderId('in-kafka'), orderId('in-outbox'), newOrder];
    const left = [
      ...whole.flatMap((id) => [`charge-${id}`, `book-${id}`, `ended-${id}`]),
      ...['book', 'ended'].map((call) => `${call}-${orderId('awaiting-carrier')}`),
      ...['charge', 'refund', 'ended'].map((call) => `${call}-${orderId('timing-out')}`),
      `ended-${orderId('email-parked')}`,
    ];
    await soon(async () => {
      const asked = PROVIDERS.flatMap((provider) => app.standIn(provider).ledger).map(({ key }) => key);
      expect(asked.sort()).toEqual(left.sort());
      for (const module of SAGA) expect(await dueWork(app, module)).toEqual([]);
    });
  });

  test('stock and customers count each order once', async () => {
    await soon(async () => {
      expect((await read('products')).products.nodes[1]).toMatchObject({ available: 93, reserved: 0, sold: 7 });
      expect(await read('customers')).toMatchObject({
        ann: { orderCount: 5, totalSpent: '25.00' },
        bob: { orderCount: 5, totalSpent: '62.50' },
      });
    });
  });

  test('reconciliation finds no drift', async () => {
    await app.caughtUp();
    const { reconcile } = await admin(app, 'mutation { reconcile { rows drift undecided } }');
    expect(reconcile).toEqual({ rows: 16, drift: 0, undecided: 0 });
  });

  test('a rebuild gives the same rows', () => rebuildsAlike(app, dump));
});
