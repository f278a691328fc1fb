import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { trace } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { TestApp } from 'tidemark/testing';
import { product } from '../../modules/inventory/product.js';
import { choosePorts } from '../../src/local-servers/ports.js';
import { logOf, readTopic } from '../support/inspect.js';
import { soon } from '../support/reactors.js';
import { line } from '../support/saga.js';
import { startShipped } from '../support/shipped.js';

const PLACE = 'mutation Secret($input: PlaceOrderInput!) { placeOrder(input: $input) { orderId } }';
const TRACE = 'ab'.repeat(16);
const CALLER = 'cd'.repeat(8);
const text = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

let app: TestApp;

beforeAll(async () => {
  app = await startShipped(['orders', 'inventory'], { env: { KAFKA_PARTITIONS: '1', LOG_LEVEL: 'silent' } });
  await app.send(product.commands.addProduct('A', { name: 'A', price: '10.00', stock: 5 }));
});
afterAll(() => app.dispose());

const get = ({ url }: TestApp, path: string, token?: string) =>
  fetch(url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} });

const scrape = async (at = app): Promise<string> =>
  (await get(at, '/metrics', await app.token('p', ['metrics']))).text();

function valueOf(metrics: string, series: string): number {
  const found = metrics.split('\n').find((row) => row.startsWith(`tidemark_${series} `));
  return Number(found?.split(' ').at(-1)?.replace('Inf', 'Infinity'));
}

async function placeAndReserve(flags = '01'): Promise<string> {
  const headers = { traceparent: `00-${TRACE}-${CALLER}-${flags}` };
  const { orderId } = (await app.data(PLACE, { input: { customerId: 'ann', items: [line('A')] } }, { headers }))
    .placeOrder;
  await soon(async () =>
    expect((await app.data(`{ order(id: "${orderId}") { status } }`)).order?.status).toBe('INVENTORY_RESERVED'),
  );
  return orderId;
}

test('metrics are served only to the role metrics and to admins', async () => {
  const tokens = [
    undefined,
    'nonsense',
    await app.token('ann'),
    await app.token('p', ['metrics']),
    await app.token('a', ['admin']),
  ];
  const responses = await Promise.all(tokens.map((token) => get(app, '/metrics', token)));
  expect(responses.map(({ status }) => status)).toEqual([401, 401, 403, 200, 200]);
});

test('every metric that an alert or a runbook names is served, and every alert has its runbook', async () => {
  const [alerts, runbooks, metrics] = [text('ops/alerts.yml'), text('docs/runbooks.md'), await scrape()];
  for (const name of (alerts + runbooks).match(/tidemark_\w+/g)!) expect(metrics).toContain(`# TYPE ${name} `);
  const anchors = runbooks.match(/(?<=^## ).+/gm)!.map((title) => title.toLowerCase().replaceAll(' ', '-'));
  for (const anchor of alerts.match(/(?<=runbook: )[\w-]+/g)!) expect(anchors).toContain(anchor);
});

test('metrics count what happened, under labels that no caller chose', async () => {
  const id = await placeAndReserve();
  await app.request('{ nothing }');
  await app.request('mutation { cancelOrder(orderId: "missing") { __typename } }');
  app.subscribe(`subscription { orderUpdated(id: "${id}") { id } }`);
  const expected = {
    'operation_seconds_count{type="mutation"}': 2,
    'commands_total{aggregate="order",command="placeOrder",outcome="stored"}': 1,
    'commands_total{aggregate="order",command="cancelOrder",outcome="NOT_FOUND"}': 1,
    'errors_total{code="GRAPHQL_VALIDATION_FAILED"}': 1,
    'outbox_backlog{module="orders"}': 0,
    'consumer_lag{group="reactor.order-progress"}': 0,
    'projection_drifted_rows{projection="orders"}': 0,
    'projection_parked_streams{projection="orders"}': 0,
    dead_letters: 0,
    subscriptions: 1,
  };
  await soon(async () => {
    const metrics = await scrape();
    expect(Object.fromEntries(Object.keys(expected).map((series) => [series, valueOf(metrics, series)]))).toEqual(
      expected,
    );
    expect(valueOf(metrics, 'projection_lag_seconds{projection="orders"}')).toBeLessThan(Infinity);
    expect(valueOf(metrics, 'outbox_lag_seconds{module="orders"}')).toBeLessThan(Infinity);
    expect(valueOf(metrics, 'mongodb_connections{cluster="write"}')).toBeGreaterThan(0);
    expect(metrics).not.toMatch(new RegExp(`Secret|missing|${id}`));
  });
});

test('with no relay, the outbox and the staleness show in the metrics', async () => {
  const alone = await startShipped(['inventory'], { roles: ['gateway'], env: { JWT_SECRET: app.env.JWT_SECRET } });
  try {
    await alone.send(product.commands.addProduct('A', { name: 'A', price: '10.00', stock: 5 }));
    const series = [
      'outbox_backlog{module="inventory"}',
      'outbox_lag_seconds{module="inventory"}',
      'projection_lag_seconds{projection="products"}',
    ];
    await soon(async () => {
      const metrics = await scrape(alone);
      expect(series.map((name) => valueOf(metrics, name))).toEqual([1, Infinity, Infinity]);
    });
  } finally {
    await alone.dispose();
  }
});

const unusedAddress = async (): Promise<string> => `127.0.0.1:${(await choosePorts(undefined)).client}`;

test('a process with no gateway serves the probes and nothing else', async () => {
  const worker = await app.another({ roles: ['reconciler'] });
  await soon(async () => expect((await get(worker, '/health/ready')).status).toBe(200));
  expect([(await get(worker, '/health/live')).status, (await get(worker, '/graphql')).status]).toEqual([200, 404]);
  expect(await scrape(worker)).toContain('tidemark_projection_lag_seconds{');
  await worker.stop();
});

test('a gateway stays ready, and serves its metrics, while Kafka is away', async () => {
  const gateway = await app.another({ roles: ['gateway'], env: { KAFKA_BROKERS: await unusedAddress() } });
  await soon(async () => expect((await get(gateway, '/health/ready')).status).toBe(200));
  expect(await scrape(gateway)).toContain('tidemark_outbox_backlog{');
  await gateway.stop();
});

test('a gateway with no read database is live and not ready', async () => {
  const env = { MONGODB_READ_URI: `mongodb://${await unusedAddress()}` };
  const gateway = await app.another({ roles: ['gateway'], env });
  const ready = await get(gateway, '/health/ready');
  expect([ready.status, await ready.text()]).toEqual([503, 'The read database is out of reach.\n']);
  expect((await get(gateway, '/health/live')).status).toBe(200);
  expect(await scrape(gateway)).toContain('tidemark_subscriptions 0');
  await gateway.stop();
});

// An SDK cannot be taken back once it is registered, so this test comes last.
test('nothing of a trace is stored until an SDK samples it, and then it runs from the mutation to rows and reactions', async () => {
  async function storedOf(id: string): Promise<string[]> {
    const documents = await (await logOf(app, 'order')).find({ stream: `order/${id}` }).toArray();
    const records = (await readTopic(app, 'order-events')).filter(({ key }) => key === id);
    return [documents, records].map((stored) => JSON.stringify(stored));
  }
  for (const stored of await storedOf(await placeAndReserve())) expect(stored).not.toMatch(/traceparent|abababab/);

  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  for (const stored of await storedOf(await placeAndReserve('00'))) expect(stored).not.toMatch(/traceparent|abababab/);

  for (const stored of await storedOf(await placeAndReserve())) expect(stored).toContain(TRACE);
  await soon(() => {
    const spans = exporter.getFinishedSpans().filter((span) => span.spanContext().traceId === TRACE);
    const pathTo = (id: string | undefined): string => {
      const span = spans.find((candidate) => candidate.spanContext().spanId === id);
      return span ? `${pathTo(span.parentSpanContext?.spanId)} > ${span.name}` : id === CALLER ? 'caller' : 'lost';
    };
    const paths = spans.map((span) => pathTo(span.spanContext().spanId));
    const placed = 'caller > mutation > command order.placeOrder';
    expect(paths.filter((path) => path.startsWith('lost'))).toEqual([]);
    expect(paths).toEqual(
      expect.arrayContaining([
        `${placed} > project orders`,
        `${placed} > project customers`,
        expect.stringMatching(/ > command product\.\w+ > project products$/),
        expect.stringMatching(
          / > command reservation\.\w+ > react order-progress > command order\.reach > project orders$/,
        ),
      ]),
    );
  });
});
