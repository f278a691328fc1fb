import { afterAll, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { admin, SLOW_MS } from '../support/ledger.js';
import { startShipped } from '../support/shipped.js';

const PLACE = `mutation {
  placeOrder(input: { customerId: "C", items: [{ productId: "P", productName: "Cable", quantity: 2, price: 5 }] }) { orderId }
}`;

let app;
afterAll(() => app?.dispose());

test('rebuilding orders and customers gives the same rows, passes their audits, and stores and sends no event', async () => {
  app = await startShipped(['orders']);
  const [{ placeOrder }] = [await app.data(PLACE), await app.data(PLACE)];
  await app.data('mutation ($id: ID!) { cancelOrder(orderId: $id) { receipt { version } } }', {
    id: placeOrder.orderId,
  });
  await app.caughtUp();

  const { board, brokers, logOf } = app.app.engine;
  const observe = async () => ({
    rows: await app.data(
      '{ customer(id: "C") { orderCount totalSpent orders { nodes { id status lastAppliedVersion } } } }',
    ),
    logged: await (await logOf('order').open()).documents.countDocuments({ $expr: { $gte: ['$last', '$first'] } }),
    sent: await brokers.offsetRanges('order-events'),
  });
  const before = await observe();
  expect(before.rows.customer).toMatchObject({ orderCount: 2, totalSpent: '10.00' });

  for (const name of ['orders', 'customers']) {
    await admin(app, `mutation { rebuild(projection: "${name}") { done } }`);
    await eventually(() => expect(board.view.control(name).live.generation).toBe(2), SLOW_MS);
  }
  expect(await observe()).toEqual(before);
  expect(await admin(app, 'mutation { reconcile { findings { row } } }')).toEqual({ reconcile: { findings: [] } });
}, 240_000);
