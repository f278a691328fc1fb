import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually, type Subscription, type TestApp } from 'tidemark/testing';
import { CODE_HASH, SETTINGS } from '../fixtures/formats/play-events.js';
import { codesOf, range } from '../support/inspect.js';
import { collection, PATIENT } from '../support/ledger.js';
import { pagedIds } from '../support/paging.js';
import { SAGA } from '../support/saga.js';
import { startShipped } from '../support/shipped.js';
import { loadNamespace, readDump } from '../support/stored-dump.js';

// The release stored no sort keys. Its two products are in order either way, so more are made in their image: enough
// for several batches. Each test goes on from the one before.
const dump = readDump('1/events');
const NAMES = [...range(1200).map((number) => `Vase ${1000 + number}`), 'Hamlet', 'aida', 'Élektra'];

const ALL = '{ products(first: 500) { nodes { id name lastAppliedVersion revision } pageInfo { endCursor } } }';
const BY_BYTES = [...NAMES, 'bulb', 'lamp'].sort();
const BY_ALPHABET = [...BY_BYTES].sort(new Intl.Collator('en').compare);

let app: TestApp;
let oldCursor: string;
let stored: unknown[];
let subscription: Subscription<any>;

const rows = () => collection(app, 'rows.products.1');
const control = async () => (await app.app.engine.board.readControl('products'))!;
const withoutKeys = async () =>
  (await rows()).find({ _id: { $in: NAMES } }, { projection: { order: 0 }, sort: { _id: 1 } }).toArray();

beforeAll(async () => {
  const env = { ...SETTINGS, ...(await loadNamespace(dump)) };
  app = await startShipped(SAGA, { roles: ['gateway'], codeHash: CODE_HASH, env });
  const lamp = await (await rows()).findOne({ _id: 'lamp' });
  await (await rows()).insertMany(NAMES.map((name) => ({ ...lamp, _id: name, data: { ...lamp.data, name } })));
  stored = await withoutKeys();
  const { orderId } = dump.commands.completed.data.placeOrder;
  subscription = app.subscribe(`subscription { orderUpdated(id: "${orderId}") { status } }`);
  await eventually(() => expect(subscription.messages).toHaveLength(1));
});
afterAll(() => app?.dispose());

test("a gateway alone lists the release's rows in the release's order, and leaves their format", async () => {
  expect(await pagedIds(app, 'products', 500)).toEqual(BY_BYTES);
  expect((await control()).format).toBe(1);
  oldCursor = (await app.data(ALL)).products.pageInfo.endCursor;
});

test('a projector brings the rows over, while every read is whole and in the old order or the new', async () => {
  await app.another({ roles: ['relay', 'projector'] });
  const answers: string[][] = [];
  await eventually(async () => {
    const { data, errors } = await app.request(ALL);
    answers.push(errors ? errors.map(({ message }) => message) : data.products.nodes.map(({ name }) => name));
    await app.data('mutation { addStock(productId: "lamp", quantity: 1) { receipt { version } } }');
    expect(await (await rows()).indexExists('data.name_1__id_1')).toBe(false);
  }, 90_000);

  const changes = answers.filter((answer, at) => answer.join() !== answers[at - 1]?.join());
  expect(changes).toEqual([BY_BYTES.slice(0, 500), BY_ALPHABET.slice(0, 500)]);
  expect(await pagedIds(app, 'products', 500)).toEqual(BY_ALPHABET);
});

test('nothing was rebuilt, and the rows have the data and revisions that they had', async () => {
  expect(await control()).toMatchObject({ format: 2, live: { generation: 1 }, next: null });
  expect(await withoutKeys()).toEqual(stored);
});

test('a cursor of the old order is refused, since going on from it would skip rows', async () => {
  expect(codesOf(await app.request(`{ products(after: "${oldCursor}") { nodes { id } } }`))).toEqual([
    'BAD_USER_INPUT',
  ]);
});

test("the release's cursor into a list by time goes on where it did, once that list has sort keys", async () => {
  await eventually(() => expect(app.app.engine.board.view.control('orders')!.live.keyed!.ready).not.toEqual({}));
  expect(await app.data(dump.secondPage.query)).toEqual(dump.secondPage.data);
});

test('a new row is listed in order among the old', async () => {
  const add = 'addProduct(input: { productId: "new", name: "Carmen", price: "1.00", stock: 1 }) { receipt { token } }';
  const after = (await app.data(`mutation { ${add} }`)).addProduct.receipt.token;
  const { products } = await app.data('{ products(first: 4) { nodes { name } } }', {}, { after, headers: PATIENT });
  expect(products.nodes.map(({ name }) => name)).toEqual(['aida', 'bulb', 'Carmen', 'Élektra']);
});

test('a subscriber to a row that was given its keys has heard nothing of it', () => {
  expect(subscription).toMatchObject({ ended: false, messages: [{ data: { orderUpdated: { status: 'COMPLETED' } } }] });
});
