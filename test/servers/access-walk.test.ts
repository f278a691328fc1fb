import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { eventually, type TestApp } from 'tidemark/testing';
import { product } from '../../modules/inventory/product.js';
import { createLogger } from '../../src/app/logger.js';
import { adminSchema, appSchema } from '../../src/app/schema.js';
import config from '../../tidemark.config.js';
import {
  ADMIN,
  BROKER,
  CALLERS,
  OWNER,
  rootFields,
  SIGNED_IN,
  walk,
  type Expectation,
} from '../support/access-walk.js';
import { cardsModule } from '../support/cards.js';
import { codesOf } from '../support/inspect.js';
import { soon } from '../support/reactors.js';
import { line } from '../support/saga.js';
import { watchForScans } from '../support/scans.js';
import { startShipped } from '../support/shipped.js';

// Banking needs PostgreSQL, and has a walk of its own.
const modules = config.modules.filter(({ name }) => name !== 'banking');
const PLACE = `mutation ($input: PlaceOrderInput!, $commandId: ID) {
  placeOrder(input: $input, commandId: $commandId) { orderId receipt { token replayed } }
}`;
const QUOTE = 'mutation { requestShippingQuote(productId: "A", quantity: 1) { price } }';
const { owner, stranger } = CALLERS;

const logged: string[] = [];
let app: TestApp;
let scans: () => Promise<string[]>;
let order: { orderId: string; receipt: { token: string } };

const input = (customerId = 'ann') => ({ customerId, items: [line('A')] });
const place = async (as = owner, commandId?: string) =>
  (await app.data(PLACE, { input: input(as.sub), commandId }, { as })).placeOrder;
const policy = (id: string): string => `input: { policyId: "${id}", lines: [{ lineId: "L", limit: 100 }] }`;

async function issue(id: string = randomUUID()): Promise<string> {
  await app.data(`mutation { issuePolicy(${policy(id)}) { __typename } }`);
  return id;
}

beforeAll(async () => {
  const logger = createLogger('debug', { write: (text) => void logged.push(text) });
  const names = modules.map(({ name }) => name);
  app = await startShipped(names, { env: { KAFKA_PARTITIONS: '1' }, logger, roles: ['gateway', 'relay'] });
  await app.another({ roles: ['projector'] });
  // Without inventory's reactions, an order stays open and can be cancelled.
  await app.another({ only: ['shipping', 'text'], roles: ['reactor'] });
  await eventually(() => app.caughtUp(), 200_000);
  await app.send(product.commands.addProduct('A', { name: 'A', price: '10.00', stock: 5 }));
  order = await place();
  await issue('P');
  await app.data('mutation { publishText(text: "tide") { __typename } }');
  await soon(async () => expect((await app.data('{ wordCount(word: "tide") { count } }')).wordCount).not.toBeNull());
  await soon(() => app.data(QUOTE));
  await app.caughtUp();
  scans = await watchForScans(app);
}, 400_000);
afterAll(() => app.dispose());

const APP: Record<string, Expectation> = {
  product: [SIGNED_IN, 'id: "A"'],
  products: [SIGNED_IN],
  order: [OWNER, () => `id: "${order.orderId}"`],
  orders: [OWNER, 'customerId: "ann"'],
  customer: [OWNER, 'id: "ann"'],
  policyCoverage: [BROKER, 'policyId: "P"'],
  wordCount: [ADMIN, 'word: "tide"'],
  topWords: [ADMIN],
  orderUpdated: [OWNER, () => `id: "${order.orderId}"`],
  customerOrdersUpdated: [OWNER, 'customerId: "ann"'],
  customerUpdated: [OWNER, 'id: "ann"'],
  policyCoverageUpdated: [BROKER, 'policyId: "P"'],
  addProduct: [ADMIN, 'input: { productId: "B", name: "B", price: 1, stock: 1 }'],
  addStock: [ADMIN, 'productId: "A", quantity: 1'],
  placeOrder: [
    OWNER,
    'input: { customerId: "ann", items: [{ productId: "A", productName: "A", quantity: 1, price: 10 }] }',
  ],
  cancelOrder: [OWNER, async () => `orderId: "${(await place()).orderId}"`],
  issuePolicy: [BROKER, () => policy(randomUUID())],
  lapseCoverage: [BROKER, async () => `policyId: "${await issue()}", lineId: "L"`],
  submitPolicyEndorsement: [
    BROKER,
    `input: { policyId: "P", effectiveDate: "2024-03-01", endorsementType: "COVERAGE_INCREASE",
      lines: [{ lineId: "L", limitDelta: 1, reasonCode: "REVALUATION" }] }`,
  ],
  requestShippingQuote: [SIGNED_IN, 'productId: "A", quantity: 1'],
  publishText: [ADMIN, 'text: "mark"'],
};

const OPERATORS: Record<string, Expectation> = {
  status: [ADMIN],
  stream: [ADMIN, 'aggregate: "product", id: "A"'],
  deadLetters: [ADMIN],
  topics: [ADMIN],
  groups: [ADMIN],
  records: [ADMIN, 'topic: "order-events", partition: 0'],
  modules: [ADMIN],
  trace: [ADMIN, 'correlationId: "none"'],
  rowsOfStream: [ADMIN, 'aggregate: "product", id: "A"'],
  redrive: [ADMIN],
  discard: [ADMIN, 'ids: []'],
  rebuild: [ADMIN, 'projection: "products"'],
  reconcile: [ADMIN, 'projection: "orders"'],
};

describe('on /graphql', () => {
  test.each(rootFields(appSchema(modules)))('the $operation $field.name serves only those it is for (P13)', (root) =>
    walk(app, root, APP[root.field.name]),
  );
});

describe('on /admin/graphql', () => {
  test.each(rootFields(adminSchema()))('the $operation $field.name serves only an admin (P13)', (root) =>
    walk(app, root, OPERATORS[root.field.name], '/admin/graphql'),
  );
});

test('nothing that the walks asked for has scanned a collection', async () => {
  expect(await scans()).toEqual([]);
  await (await app.app.engine.board.database.native()).collection('due').findOne({ unindexed: true });
  expect(await scans()).toEqual([expect.stringContaining('unindexed')]);
});

test("a list holds the caller's own rows alone, also after someone else's cursor (P13)", async () => {
  const LIST = 'query ($after: String) { orders(after: $after) { edges { cursor node { customerId } } } }';
  const owners = ({ data }: any): unknown[] => data?.orders.edges.map(({ node }: any) => node.customerId) ?? [];
  await place(stranger);
  await place();
  await app.caughtUp();
  const own = await app.request(LIST, {}, { as: owner });
  expect(new Set(owners(own))).toEqual(new Set(['ann']));
  expect(owners(await app.request(LIST, {}, { as: stranger }))).toEqual(['bob']);
  for (const { data } of [own, await app.request(LIST)])
    expect(owners(await app.request(LIST, { after: data.orders.edges[0].cursor }, { as: stranger }))).not.toContain(
      'ann',
    );
});

test("repeating someone else's command id gives nothing of their result (P13)", async () => {
  const [hers, his] = [await place(owner, 'shared'), await place(stranger, 'shared')];
  expect([his.orderId === hers.orderId, his.receipt.replayed]).toEqual([false, false]);
  const copied = await app.request(PLACE, { input: input(), commandId: 'shared' }, { as: stranger });
  expect([copied.data, JSON.stringify(copied).includes(hers.orderId)]).toEqual([null, false]);

  const cancel = `mutation { cancelOrder(orderId: "${hers.orderId}", commandId: "c") { receipt { replayed } } }`;
  await app.data(cancel, {}, { as: owner });
  expect(codesOf(await app.request(cancel, {}, { as: stranger }))).toEqual(['FORBIDDEN']);
  expect((await app.data(cancel, {}, { as: owner })).cancelOrder.receipt.replayed).toBe(true);
});

test("a wrong expected version does not tell a stranger the order's own (P13)", async () => {
  const cancel = `mutation { cancelOrder(orderId: "${order.orderId}", expectedVersion: 99) { __typename } }`;
  expect(codesOf(await app.request(cancel, {}, { as: stranger }))).toEqual(['FORBIDDEN']);
});

test("someone else's token opens neither their row nor its version (P13)", async () => {
  const options = { as: stranger, after: order.receipt.token };
  const response = await app.request(`{ order(id: "${order.orderId}") { id } }`, {}, options);
  expect([response.data, codesOf(response)]).toEqual([{ order: null }, ['FORBIDDEN']]);
  expect(response.extensions.lastAppliedVersion ?? 0).toBe(0);
});

test("a subscriber to a list hears nothing of other people's rows (P13)", async () => {
  const subscription = app.subscribe(
    'subscription { customerOrdersUpdated(customerId: "bob") { customerId } }',
    {},
    { as: stranger },
  );
  await eventually(() => expect(subscription.messages.length).toBeGreaterThan(0));
  await place();
  await app.caughtUp();
  const count = (await app.data('{ customer(id: "bob") { orderCount } }')).customer.orderCount;
  await place(stranger);
  await eventually(() => expect(subscription.messages.length).toBeGreaterThan(count));
  expect(JSON.stringify(subscription.messages)).not.toContain('"ann"');
});

test('a new key is taken up with no restart, and a token signed with the public key as a secret is refused', async () => {
  const pairs = { old: await generateKeyPair('ES256'), new: await generateKeyPair('ES256') };
  const jwk = async (kid: keyof typeof pairs) => ({ ...(await exportJWK(pairs[kid].publicKey)), kid });
  let keys = [await jwk('old')];
  const server = createServer((_, response) => response.end(JSON.stringify({ keys })));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const JWKS_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/keys`;
    const env = { JWT_SECRET: '', JWKS_URL, JWT_ISSUER: 'us', JWT_AUDIENCE: 'shop' };
    const gateway = await app.another({ roles: ['gateway'], env });
    const codes = async (kid: keyof typeof pairs, alg = 'ES256', key: any = pairs[kid].privateKey) => {
      const token = await new SignJWT({ sub: randomUUID(), iss: 'us', aud: 'shop' })
        .setProtectedHeader({ alg, kid })
        .setExpirationTime('1h')
        .sign(key);
      const headers = { authorization: `Bearer ${token}` };
      return codesOf(await gateway.request('{ product(id: "A") { id } }', {}, { as: null, headers }));
    };
    expect(await codes('old')).toEqual([]);
    expect(await codes('old', 'HS256', Buffer.from(JSON.stringify(keys[0])))).toEqual(['UNAUTHENTICATED']);
    keys = [await jwk('new')];
    await soon(async () => expect(await codes('new')).toEqual([]));
    expect(await codes('old')).toEqual(['UNAUTHENTICATED']);
  } finally {
    server.close().closeAllConnections();
  }
});

test('an unexpected error reaches the caller with neither its message nor its stack', async () => {
  const gateway = await app.another({ modules: [cardsModule], only: undefined, roles: ['gateway'] });
  expect((await gateway.request('{ broken }')).errors).toEqual([
    {
      message: 'Internal server error.',
      locations: [{ line: 1, column: 3 }],
      path: ['broken'],
      extensions: { code: 'INTERNAL_SERVER_ERROR', retryable: false },
    },
  ]);
  expect(logged.join('')).toContain('A request failed');
});

test('even at the debug level, logs hold no key, bearer token or payload', async () => {
  const paymentMethod = 'card-4111-secret';
  const token = await app.token('ann');
  const responses = [];
  for (const authorization of [`Bearer ${token}`, `Bearer ${token}x`, token]) {
    for (const items of [[line('A')], [line('A', -1)], 'none']) {
      const variables = { input: { ...input(), items, paymentMethod } };
      responses.push(await app.request(PLACE, variables, { headers: { authorization } }));
    }
  }
  await app.caughtUp();
  for (const secret of [paymentMethod, token, app.env.JWT_SECRET!]) {
    expect(logged.filter((text) => text.includes(secret))).toEqual([]);
    expect(JSON.stringify(responses)).not.toContain(secret);
  }
});
