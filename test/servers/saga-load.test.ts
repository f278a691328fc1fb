import { hash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { eventually, type TestApp } from 'tidemark/testing';
import { product } from '../../modules/inventory/product.js';
import { emailProvider } from '../../modules/notifications/provider.js';
import { order } from '../../modules/orders/order.js';
import { paymentProvider } from '../../modules/payments/provider.js';
import { carrier } from '../../modules/shipping/provider.js';
import { logOf, range } from '../support/inspect.js';
import { drained, dueWork, groupOf, program, redeliver, untilMembers, writeDatabase } from '../support/reactors.js';
import { ENDINGS, expectSettled, line, PROVIDERS, SAGA } from '../support/saga.js';
import { startShipped } from '../support/shipped.js';

const LONG_MS = 600_000;
const STATUSES = ['PLACED', 'INVENTORY_RESERVED', 'PAYMENT_PROCESSING', 'COMPENSATING', ...ENDINGS];
const ORDERS = `query ($after: String) {
  orders(first: 100, after: $after) {
    nodes { id status failureReason history { status } items { productId quantity } }
    pageInfo { hasNextPage endCursor }
  }
}`;

interface Order {
  id: string;
  status: string;
  failureReason: string | null;
  history: { status: string }[];
  items: { productId: string; quantity: number }[];
}

let app: TestApp;
let reactors: ReturnType<typeof program>[];

const startReactor = () => program(['start', '--roles', 'reactor', '--modules', SAGA.join()], app.env);
const topics = () => app.app.engine.modules.flatMap(({ aggregates }) => aggregates.map(({ name }) => `${name}-events`));
const reactions = () => app.app.engine.modules.flatMap((module) => module.reactions);

beforeEach(async () => {
  const env = { KAFKA_PARTITIONS: '2', ORDER_STEP_DEADLINE_MS: String(6 * LONG_MS) };
  app = await startShipped(SAGA, { env, roles: ['gateway', 'relay', 'projector'] });
  reactors = [startReactor(), startReactor()];
  await untilMembers(app, 'hold-stock', 2);
});

afterEach(async () => {
  for (const reactor of reactors) reactor.kill('SIGKILL');
  await Promise.all(reactors);
  await app.dispose();
});

/** From 0 up to `size`, and the same for the same words. */
const draw = (size: number, ...words: unknown[]): number =>
  hash('sha256', `seed-1 ${words.join()}`, 'buffer').readUInt32BE() % size;

const addProduct = (id: string, stock: number) =>
  app.send(product.commands.addProduct(id, { name: id, price: '10.00', stock }));
const stock = async () => (await app.data('{ products { nodes { id available reserved sold } } }')).products.nodes;
const emails = () => app.standIn(emailProvider).ledger.length;

async function allOrders(after?: string): Promise<Order[]> {
  const { nodes, pageInfo } = (await app.data(ORDERS, { after })).orders;
  return pageInfo.hasNextPage ? [...nodes, ...(await allOrders(pageInfo.endCursor))] : nodes;
}

/** One aggregate of each module names its log. */
function logSizes(): Promise<number[]> {
  const aggregates = ['order', 'product', 'payment', 'shipment', 'notification'];
  return Promise.all(aggregates.map(async (name) => (await logOf(app, name)).countDocuments()));
}

async function untilRelayed(): Promise<void> {
  const since = Date.now();
  await eventually(() => {
    for (const topic of topics()) expect(app.app.engine.board.view.watermark(topic)?.at).toBeGreaterThan(since);
  }, LONG_MS);
}

/** Waits until every reaction has handled all that is stored, has nothing put off, and has stored nothing more. */
async function untilQuiet(): Promise<void> {
  await eventually(async () => {
    const before = await logSizes();
    await untilRelayed();
    for (const { name, sources } of reactions()) {
      for (const source of sources) await drained(app, name, `${source.name}-events`, LONG_MS);
    }
    for (const module of SAGA) expect(await dueWork(app, module)).toEqual([]);
    expect(await logSizes()).toEqual(before);
  }, LONG_MS);
  await app.caughtUp();
}

async function settledOrders(count: number): Promise<Order[]> {
  await eventually(() => expect(emails()).toBeGreaterThanOrEqual(count), LONG_MS);
  await untilQuiet();
  const orders = await allOrders();
  expect(orders.filter(({ status }) => ENDINGS.includes(status))).toHaveLength(count);
  for (const { id, status } of orders) expectSettled(app, id, status);
  return orders;
}

test(
  'of 200 concurrent orders for 50 units, on two processes, exactly 50 complete',
  async () => {
    await addProduct('A', 50);
    const place = 'mutation ($input: PlaceOrderInput!) { placeOrder(input: $input) { orderId } }';
    await Promise.all(
      range(200).map((index) => app.data(place, { input: { customerId: `c${index}`, items: [line('A')] } })),
    );
    const orders = await settledOrders(200);
    expect(orders.filter(({ status }) => status === 'COMPLETED')).toHaveLength(50);
    const failed = orders.filter(({ status }) => status === 'FAILED').map(({ failureReason }) => failureReason);
    expect(failed).toEqual(range(150).map(() => 'There is too little stock of A.'));
    expect(await stock()).toEqual([{ id: 'A', available: 0, reserved: 0, sold: 50 }]);
  },
  LONG_MS,
);

async function placeSeeded(index: number): Promise<void> {
  const items = range(2 + draw(3, index, 'lines')).map((at) =>
    line(`P${draw(8, index, at)}`, 1 + draw(3, index, at, 'quantity')),
  );
  if (index % 10 === 0) items.push(items[0]!);
  const paymentMethod = ['card-declined', 'card-declined', 'card-flaky'][draw(20, index, 'card')];
  const actor = { sub: `c${index % 50}`, roles: [] };
  // The order's id follows from the command's, so the providers' faults fall on the same orders in every run.
  const { receipt } = await app.app.engine.commands.send(
    order.commands.placeOrder({ customerId: actor.sub, items, paymentMethod }),
    { actor, commandId: `order-${index}` },
  );
  if (draw(6, index, 'cancel') > 0) return;
  await setTimeout(draw(1500, index, 'moment'));
  await app
    .send(order.commands.cancelOrder(receipt.streamId, {}))
    .catch((error: unknown) => expect(error).toMatchObject({ code: 'REJECTED' }));
}

test(
  '1,000 orders end and settle through declines, lost replies, cancellations and kill -9, and redelivery changes nothing',
  async () => {
    const added = range(8).map((index) => ({ id: `P${index - 1}`, units: index === 1 ? 200 : 2000 }));
    for (const { id, units } of added) await addProduct(id, units);
    for (const provider of PROVIDERS) {
      app.standIn(provider).setMode(({ path, key }) => {
        if (path === '/shipments' && draw(15, key, 'refuse') === 0) return 'decline';
        return draw(10, key, 'lose') === 0 ? 'lose-reply' : 'normal';
      });
    }

    // Each wave's reactor is killed while that wave is being charged, booked or announced.
    const victims = [paymentProvider, carrier, emailProvider, undefined];
    for (const [wave, provider] of victims.entries()) {
      const placing = Promise.all(range(250).map((index) => placeSeeded(wave * 250 + index)));
      if (provider) {
        const { requests } = app.standIn(provider);
        await eventually(() => expect(app.standIn(provider).requests).toBeGreaterThan(requests + 40), LONG_MS);
        const victim = reactors.shift()!;
        victim.kill('SIGKILL');
        reactors.push(startReactor());
        expect((await victim).signal).toBe('SIGKILL');
      }
      await placing;
    }

    const orders = await settledOrders(1000);
    expect(new Set(orders.map(({ status }) => status))).toEqual(new Set(ENDINGS));
    expect([...new Set(orders.map(({ failureReason }) => failureReason))]).toEqual(
      expect.arrayContaining([
        'The card was declined.',
        'The carrier refused the shipment.',
        'There is too little stock of P0.',
      ]),
    );
    for (const { history } of orders) {
      const ranks = history.map(({ status }) => STATUSES.indexOf(status));
      expect(ranks).toEqual([...new Set(ranks)].sort());
    }
    const lines = orders.flatMap(({ status, items }) => (status === 'COMPLETED' ? items : []));
    const conserved = added.map(({ id, units }) => {
      const sold = lines.reduce((sum, { productId, quantity }) => sum + (productId === id ? quantity : 0), 0);
      return { id, available: units - sold, reserved: 0, sold };
    });
    expect(await stock()).toEqual(conserved);
    expect(await app.app.engine.brokers.topics()).not.toContain('dead-letters');

    await app.send(product.commands.addStock('P0', { quantity: 10_000 }));
    await untilQuiet();
    const everything = async () => [
      await logSizes(),
      await stock(),
      await allOrders(),
      PROVIDERS.map((provider) => app.standIn(provider).requests),
    ];
    const before = await everything();
    // With no marks these two run every handler again, so only stored outcomes keep a refused order from taking the new stock.
    for (const [module, reaction] of [
      ['inventory', 'hold-stock'],
      ['payments', 'take-payment'],
    ] as const) {
      const marks = (await writeDatabase(app, module).native()).collection(`marks.${groupOf(reaction)}`);
      expect((await marks.deleteMany({})).deletedCount).toBeGreaterThanOrEqual(1000);
    }
    for (const topic of topics()) await redeliver(app, topic);
    await untilQuiet();
    expect(await everything()).toEqual(before);
  },
  3 * LONG_MS,
);
