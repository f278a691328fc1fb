import { afterEach, expect, test } from '@jest/globals';
import type { mongo } from 'mongoose';
import { eventually, type TestApp } from 'tidemark/testing';
import { product } from '../../modules/inventory/product.js';
import { paymentProvider } from '../../modules/payments/provider.js';
import { reconcile } from '../../src/admin/reconcile.js';
import { startNewEpoch } from '../../src/admin/restored.js';
import { dueWorkIn } from '../../src/consumer/due-work.js';
import { FORMAT, KEYED_ROWS_FORMAT } from '../../src/consistency/format.js';
import { Cluster } from '../../src/mongo/cluster.js';
import { removeNamespace } from '../../src/testing/test-app.js';
import { send } from '../support/inspect.js';
import { dueWork, program } from '../support/reactors.js';
import { expectSettled, ledgersOf, line, SAGA } from '../support/saga.js';
import { startShipped } from '../support/shipped.js';

const PLACE = 'mutation ($input: PlaceOrderInput!) { placeOrder(input: $input) { orderId } }';
const ORDER = 'query ($id: ID!) { order(id: $id) { status failureReason } }';
const SPARE = '{ product(id: "spare") { available lastAppliedVersion revision } }';
const env = { KAFKA_PARTITIONS: '1', LOG_LEVEL: 'silent' };
const TIMEOUT_MS = 600_000;

/** Each start of the five modules joins a dozen consumer groups. */
const soon = <Result>(check: () => Result | Promise<Result>): Promise<Result> => eventually(check, 240_000);

let first: TestApp;
let cluster: Cluster;

afterEach(async () => {
  await cluster.close();
  await first.dispose();
});

async function begin(modules: string[]): Promise<void> {
  first = await startShipped(modules, { env, roles: ['gateway'] });
  await Promise.all([...first.app.engine.logs.values()].map((log) => log.open()));
  cluster = new Cluster(first.env.MONGODB_URI!, first.app.engine.settings.prefix);
}

const writeDatabase = (module: string) => cluster.database(`tidemark_write_${module}`);

/** Copies the write databases, and gives the function that puts them back. */
async function backUp(): Promise<() => Promise<void>> {
  const databases = await Promise.all(SAGA.map((module) => writeDatabase(module).native()));
  const copies: [mongo.Collection, mongo.Document[]][] = [];
  for (const database of databases)
    for (const collection of await database.collections()) copies.push([collection, await collection.find().toArray()]);
  return async () => {
    await Promise.all(databases.map((database) => database.dropDatabase()));
    for (const [collection, documents] of copies) if (documents.length > 0) await collection.insertMany(documents);
  };
}

async function place(app: TestApp, quantity = 1): Promise<string> {
  return (await app.data(PLACE, { input: { customerId: 'ann', items: [line('A', quantity)] } })).placeOrder.orderId;
}

function untilOrder(app: TestApp, id: string, expected: Record<string, unknown>): Promise<void> {
  return soon(async () => expect((await app.data(ORDER, { id })).order).toMatchObject(expected));
}

test.each([
  ['an empty Kafka and no rows', true],
  ['a Kafka and rows that are ahead of it', false],
])(
  'a backup of the write databases is restored beside %s',
  async (_, isEmpty) => {
    await begin(SAGA);
    const start = (roles: any[], only = SAGA) => first.another({ roles, only });
    const ALL = ['gateway', 'relay', 'projector', 'reactor'];
    const payments = first.standIn(paymentProvider);
    for (const id of ['A', 'spare'])
      await first.send(product.commands.addProduct(id, { name: id, price: '10.00', stock: 5 }));

    // The backup holds an order that is done, one in the middle of its charge, and one that only has its timer.
    const ofOrders = await start(['relay', 'projector', 'reactor'], ['orders']);
    const others = await start(['relay', 'projector', 'reactor'], SAGA.slice(1));
    const done = await place(first);
    await soon(() => expectSettled(first, done, 'COMPLETED'));
    payments.setMode('hang');
    const paying = await place(first);
    await untilOrder(first, paying, { status: 'PAYMENT_PROCESSING' });
    await others.stop();
    const overdue = await place(first, 1000);
    await soon(async () => expect((await dueWork(first, 'orders')).map(({ key }) => key)).toContain(overdue));
    await expect(startNewEpoch(first.app.engine)).rejects.toThrow('Stop every process of the app');
    await Promise.all([first, ofOrders].map((app) => app.stop()));
    const restore = await backUp();

    payments.setMode('normal');
    const ahead = await start(ALL);
    const lost = await place(ahead);
    const lostToken = await send(ahead, product.commands.addStock('spare', { quantity: 100 }));
    await send(ahead, product.commands.addStock('spare', { quantity: 100 }));
    for (const id of [paying, lost]) await soon(() => expectSettled(first, id, 'COMPLETED'));
    await soon(() => ahead.caughtUp());
    const before = (await ahead.data(SPARE)).product;
    expect(before).toMatchObject({ available: 205, lastAppliedVersion: 4 });
    await ahead.stop();

    if (isEmpty) await removeNamespace(first.env);
    await restore();
    // Its deadline passes while the app is down.
    await (await dueWorkIn(writeDatabase('orders'))()).updateOne({ key: overdue }, { $set: { dueAt: new Date() } });
    const { stdout, stderr, exitCode } = await soon(async () => {
      const result = await program(['restored', '--json'], first.env);
      expect(result.stderr).not.toContain('ran a moment ago');
      return result;
    });
    expect({ exitCode, stderr }).toMatchObject({ exitCode: 0 });
    expect(JSON.parse(stdout)).toEqual({ epoch: 2 });

    const app = await start(['gateway']);
    const restored = (await app.data(SPARE)).product;
    expect(restored).toMatchObject({ available: 5, lastAppliedVersion: 2 });
    expect(restored.revision > before.revision).toBe(true);
    expect((await app.data(ORDER, { id: lost })).order).toBeNull();

    // This write uses a version again that the rows and Kafka may have seen.
    const after = await send(app, product.commands.addStock('spare', { quantity: 1 }));
    expect(after).not.toBe(lostToken);
    const unreached = await app.request(SPARE, {}, { after, headers: { 'tidemark-wait': '10' } });
    expect(unreached.extensions.freshness.caughtUp).toBe(false);

    await start(['relay', 'projector', 'reactor'], ['orders']);
    await untilOrder(app, overdue, { status: 'FAILED', failureReason: expect.stringContaining('took too long') });
    await start(['relay', 'projector', 'reactor'], SAGA.slice(1));
    const { product: added } = await soon(() => app.data(SPARE, {}, { after }));
    expect(added).toMatchObject({ available: 6, lastAppliedVersion: 3 });
    expect(added.revision > restored.revision).toBe(true);

    const fresh = await place(app);
    for (const id of [done, paying, fresh]) {
      await untilOrder(app, id, { status: 'COMPLETED' });
      await soon(() => expectSettled(first, id, 'COMPLETED'));
    }
    await soon(async () => expect(await dueWork(app, 'orders')).toEqual([]));
    await soon(async () =>
      expect(
        await app.data('{ product(id: "A") { available reserved sold } customer(id: "ann") { orderCount } }'),
      ).toEqual({
        product: { available: 2, reserved: 0, sold: 3 },
        customer: { orderCount: 4 },
      }),
    );
    expect([done, paying, fresh, lost, overdue].map((id) => ledgersOf(first, id).charges)).toEqual([1, 1, 1, 1, 0]);
    await soon(() => app.caughtUp());
    expect(await reconcile(app.app.engine, { repair: false })).toMatchObject({ drift: 0, undecided: 0, findings: [] });
  },
  TIMEOUT_MS,
);

test.each([
  ['a log', 'tidemark_write_inventory', 'meta', 'tidemark_write_inventory', FORMAT],
  ['rows', 'tidemark_read', 'board', 'The projection products', KEYED_ROWS_FORMAT],
])('a build does not start on %s of a newer format', async (_, database, collection, named, highest) => {
  await begin(['inventory']);
  const writer = await first.another({ roles: ['relay', 'projector'] });
  await writer.caughtUp();
  await Promise.all([first.stop(), writer.stop()]);
  const documents = (await cluster.database(database).native()).collection(collection);
  await documents.updateMany({ format: { $exists: true } }, { $set: { format: highest + 1 } });
  // A database that takes seconds to answer counts as away, which is no reason not to start.
  await soon(() =>
    expect(first.another().then((started) => started.stop())).rejects.toThrow(
      `${named} is stored in format ${highest + 1}, and this build of Tidemark reads up to format ${highest}. Upgrade Tidemark.`,
    ),
  );
});
