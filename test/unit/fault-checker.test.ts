import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { check, type CheckName } from '../faults/check/checks.js';
import { ANSWER_WITHIN_MS } from '../faults/check/outages.js';

const items = [{ productId: 'P', productName: 'Part', quantity: 2, price: '1.50' }];
const placed = { customerId: 'C', totalAmount: '3.00' };

const stored = (at: number, streamId: string, version: number, replayed = false) => ({
  startedAt: at - 5,
  endedAt: at,
  receipt: { streamId, version, replayed },
});
const failed = (at: number, failure: string) => ({ startedAt: at - 5, endedAt: at, failure });
const product = (version: number, available: number, reserved = 0) => ({
  version,
  revision: `r${version}`,
  data: { available, reserved },
});
const order = (...history: string[]) => ({
  version: history.length,
  revision: `r${history.length}`,
  data: { ...placed, status: history.at(-1), history },
});
const sighting = (projection: string, id: string, row: unknown, at: number, asOf: number, caughtUp = true) => ({
  projection,
  id,
  row,
  at,
  freshness: { asOf, lagMs: at - asOf, caughtUp, parked: 0 },
});
const customer = (version: number, orderCount: number, totalSpent: string) => ({
  version,
  revision: `r${version}`,
  data: { orderCount, totalSpent },
});
const read = (saw: { at: number }, ...after: string[]) => ({
  gateway: 'one',
  startedAt: saw.at - 5,
  endedAt: saw.at,
  after,
  saw,
});
const span = (kind: string, from: number, to: number) => ({ kind, from, probedUntil: to, to });

const toRecord = (event: any, offset: number) => {
  return { ...event, key: event.stream.split('/')[1], life: 0, partition: 0, offset, sentAt: event.time };
};

/** Reads of every row at its last version, with the tokens of its commands. */
const lastReads = (at: number, asOf: number) => [
  read(sighting('products', 'P', product(3, 3, 2), at, asOf), 'stock'),
  read(sighting('orders', 'O', order('PLACED', 'INVENTORY_RESERVED'), at, asOf), 'place'),
  read(sighting('customers', 'C', customer(1, 1, '3.00'), at, asOf), 'place'),
];

/**
 * A product is added at 100 and stocked at 200, and an order for it is placed at 300. From 600 on come a repeat, a
 * refusal and reads, so that every check has something to judge.
 */
function soundHistory(): any {
  const log = (
    [
      ['product/P', 1, 'ProductAdded', { price: '1.50' }, 'add', 98],
      ['product/P', 2, 'StockAdded', { quantity: 5 }, 'stock', 198],
      ['product/P', 3, 'StockReserved', { orderId: 'O', quantity: 2 }, 'reserve', 310],
      ['order/O', 1, 'OrderPlaced', { ...placed, items }, 'place', 298],
      ['order/O', 2, 'OrderStockReserved', {}, 'reach', 330],
      ['reservation/O', 1, 'InventoryReserved', {}, 'confirm', 320],
    ] as const
  ).map(([stream, version, type, data, commandId, time]) => ({ stream, version, type, data, commandId, time }));
  return {
    plan: { commands: 3, faults: ['kill-reactor'] },
    struck: ['kill-reactor'],
    commands: [
      {
        id: 'add',
        intent: { name: 'addProduct', productId: 'P', price: '1.50' },
        expectedVersion: 0,
        attempts: [stored(100, 'P', 1), stored(600, 'P', 1, true)],
      },
      { id: 'stock', intent: { name: 'addStock', productId: 'P', quantity: 5 }, attempts: [stored(200, 'P', 2)] },
      { id: 'place', intent: { name: 'placeOrder', customerId: 'C', items }, attempts: [stored(300, 'O', 1)] },
      { ...addStock(failed(610, 'VERSION_CONFLICT'), 1), id: 'late' },
    ],
    reads: [read(sighting('products', 'P', product(1, 0), 210, 150)), ...lastReads(700, 650)],
    subscribers: [
      {
        projection: 'orders',
        id: 'O',
        saw: [
          sighting('orders', 'O', order('PLACED'), 320, 250),
          sighting('orders', 'O', order('PLACED', 'INVENTORY_RESERVED'), 340, 305),
        ],
      },
    ],
    spans: [],
    wrongClocks: [],
    exits: [],
    stalls: [],
    log,
    records: log.map(toRecord),
    deadLetters: 0,
    rows: {
      products: { P: product(3, 3, 2) },
      orders: { O: order('PLACED', 'INVENTORY_RESERVED') },
      customers: { C: customer(1, 1, '3.00') },
    },
  };
}

type Change = (history: any) => unknown;

function verdictsAfter(change: Change) {
  const history = soundHistory();
  change(history);
  return check(history);
}

const brokenBy = (change: Change): CheckName[] =>
  verdictsAfter(change).flatMap(({ name, violations }) => (violations.length > 0 ? name : []));
const unprovenBy = (change: Change): CheckName[] =>
  verdictsAfter(change).flatMap(({ name, shortfalls }) => (shortfalls.length > 0 ? name : []));

const addStock = (attempt: object, expectedVersion?: number) => ({
  id: 'more',
  intent: { name: 'addStock', productId: 'P', quantity: 1 },
  expectedVersion,
  attempts: [attempt],
});

const everySighting = (h: any): any[] => [...h.reads.map(({ saw }: any) => saw), ...h.subscribers[0].saw];
const failEveryRead = (h: any) =>
  (h.reads = h.reads.map(({ endedAt }: any) => ({ ...failed(endedAt, 'UNAVAILABLE'), after: [] })));
const hideAsOfs = (sightings: any[]) =>
  sightings.forEach(({ freshness }) => Object.assign(freshness, { asOf: null, lagMs: null }));

/** The customer orders for 6.00 at 800, which fails at 830, and for 1.50 at 810, which fails at 840. */
function seeCustomerLater(h: any, row: object, at = 900, asOf = 650, ...after: string[]): void {
  for (const [id, quantity, totalAmount, time] of [
    ['O2', 4, '6.00', 800],
    ['O3', 1, '1.50', 810],
  ] as const) {
    const [lines, bill] = [[{ ...items[0], quantity }], { customerId: 'C', totalAmount }];
    const intent = { name: 'placeOrder', customerId: 'C', items: lines };
    h.commands.push({ id, intent, attempts: [stored(time + 2, id, 1)] });
    h.log.push(
      { stream: `order/${id}`, version: 1, type: 'OrderPlaced', data: { ...bill, items: lines }, commandId: id, time },
      { stream: `order/${id}`, version: 2, type: 'OrderFailed', data: bill, commandId: 'fail', time: time + 30 },
      { stream: `reservation/${id}`, version: 1, type: 'InventoryRefused', data: {}, commandId: 'no', time: time + 20 },
    );
    h.rows.orders[id] = {
      version: 2,
      revision: 'r2',
      data: { ...bill, status: 'FAILED', history: ['PLACED', 'FAILED'] },
    };
  }
  h.records = h.log.map(toRecord);
  h.rows.customers.C = customer(5, 3, '3.00');
  h.reads.push(read(sighting('customers', 'C', row, at, asOf), ...after));
}

const HOUR_MS = 3_600_000;

/** A clock is an hour ahead from 620 to 800. The reads of the sound history fall within that, and more follow at `at`. */
function jumpClock(h: any, at = 900, asOf = 850): void {
  h.wrongClocks.push({ from: 620, to: 800, offsetsMs: [HOUR_MS] });
  h.reads.push(...lastReads(at, asOf));
}

const allowed: Record<string, Change> = {
  'a sound history': () => {},
  'an unknown outcome that turns out to be stored': (h) =>
    (h.commands[1].attempts = [failed(199, 'OUTCOME_UNKNOWN'), stored(205, 'P', 2, true)]),
  'a conflict with a stream that had moved on': (h) => h.commands.push(addStock(failed(250, 'VERSION_CONFLICT'), 1)),
  'a repeat in Kafka': (h) => h.records.push({ ...h.records[0], offset: 9 }),
  'a stream that moves to an added partition': (h) => Object.assign(h.records[2], { partition: 1, offset: 0 }),
  'offsets that start again in a new topic': (h) => Object.assign(h.records[2], { life: 1, offset: 0 }),
  'a stale read that says so': (h) =>
    h.reads.push(read(sighting('products', 'P', product(1, 0), 210, 150, false), 'stock')),
  'the same revision after a reconnect': (h) => h.subscribers[0].saw.push(h.subscribers[0].saw[1]),
  'commands and reads without Kafka': (h) => h.spans.push(span('kafka-away', 150, 250)),
  'plain failures without MongoDB': (h) => {
    h.spans.push(span('mongo-away', 400, 500));
    h.reads.push({ ...failed(450, 'UNAVAILABLE'), after: [] });
  },
  'a connection that closes before a restarting gateway takes the request': (h) => {
    h.exits.push({ name: 'gateway-1', sent: 'SIGTERM', code: 0 });
    h.spans.push(span('rolling-restart', 150, 250));
    h.commands[1].attempts.unshift(failed(190, 'cut'));
  },
  'reads that fail while a gateway is dead': (h) => {
    h.spans.push(span('outage', 400, 500));
    for (const at of [410, 420, 430]) h.reads.push({ ...failed(at, 'refused'), after: [] });
  },
  'a customer with a later order and not yet an earlier one': (h) => seeCustomerLater(h, customer(2, 2, '4.50')),
  'a customer with one of two failures': (h) => seeCustomerLater(h, customer(4, 3, '9.00')),
  'null for a row that nobody has seen yet': (h) =>
    h.subscribers[0].saw.unshift(sighting('orders', 'O', null, 301, 250)),
  'a clock that jumps and does no harm': jumpClock,
  'events and records that are dated by a wrong clock': (h) => {
    jumpClock(h);
    h.wrongClocks[0].from = 160;
    h.log[1].time += HOUR_MS;
    Object.assign(h.records[1], { partition: 1, sentAt: h.log[1].time });
    h.records[2].partition = 2;
  },
};

const forbidden: Record<CheckName, Record<string, Change>> = {
  durable: {
    'an acknowledged command that is not in the log': (h) => h.commands.push(addStock(stored(400, 'P', 4))),
    'a command stored with other input': (h) => (h.commands[1].intent.quantity = 6),
    'an event that no client asked for': (h) => h.commands.splice(1, 1),
    'an order whose total is not that of its items': (h) => (h.log[3].data.totalAmount = '30.00'),
  },
  once: {
    'a command stored twice': (h) => (h.log[2].commandId = 'stock'),
    'two answers that both claim to be the first': (h) => h.commands[1].attempts.push(stored(205, 'P', 2)),
  },
  versions: {
    'a gap': (h) => (h.log[2].version = 4),
    'a fork': (h) => (h.log[2].version = 2),
    'an expected version that was ignored': (h) => (h.commands[1].expectedVersion = 0),
  },
  refusals: {
    'a conflict before the stream moved on': (h) => h.commands.push(addStock(failed(250, 'VERSION_CONFLICT'), 2)),
    'UNAVAILABLE for an attempt that was stored': (h) =>
      (h.commands[1].attempts = [failed(199, 'UNAVAILABLE'), stored(205, 'P', 2, true)]),
  },
  published: {
    'an event that Kafka never had': (h) => h.records.pop(),
    'a record that the log lacks': (h) => h.records.push({ ...h.records[2], version: 4, offset: 9 }),
  },
  ordered: {
    'a version ahead of the one before it': (h) => (h.records[0].offset = 9),
    'the same across partitions': (h) => Object.assign(h.records[1], { partition: 1, sentAt: 1 }),
  },
  rows: {
    'an event folded twice': (h) => (h.rows.products.P.data.available = 8),
    'a missing row': (h) => delete h.rows.customers.C,
    'a row with no stream': (h) => (h.rows.products.Q = product(1, 0)),
  },
  prefixes: {
    'a row that never was': (h) => (h.reads[0].saw.row = product(2, 10)),
    'a wrong total for a customer midway': (h) => seeCustomerLater(h, customer(2, 2, '999.00')),
    'a total that only other counts would give': (h) => seeCustomerLater(h, customer(2, 2, '10.50')),
    'a failure counted without its order': (h) => seeCustomerLater(h, customer(2, 0, '0.00')),
    'a customer with an order that was still to come': (h) => seeCustomerLater(h, customer(2, 2, '9.00'), 750),
    'null read for a row that had been seen': (h) => h.reads.push(read(sighting('products', 'P', null, 250, 50))),
  },
  sagas: {
    'an order left half way': (h) => h.log.splice(4, 1),
    'stock reserved twice': (h) => h.log.push({ ...h.log[2], version: 4 }),
    '500 units reserved of 5': (h) => (h.log[2].data.quantity = 500),
    'less reserved than was ordered': (h) => (h.log[2].data.quantity = 1),
    'an order for more than there is, reserved in full': (h) => (h.log[1].data.quantity = 1),
    'stock reserved for no order': (h) => h.log.push({ ...h.log[2], version: 4, data: { orderId: 'X', quantity: 1 } }),
  },
  asOf: {
    'an asOf after a write that the row lacks': (h) => (h.reads[0].saw.freshness.asOf = 201),
    'an asOf for a customer who is still missing': (h) =>
      h.reads.push(read(sighting('customers', 'C', null, 320, 301))),
    'an asOf in the future': (h) => (h.subscribers[0].saw[1].freshness.asOf = 999),
    'a lag that is too small': (h) => (h.reads[0].saw.freshness.lagMs = 1),
    'a lag by a clock that is ahead': (h) => (h.reads[0].saw.freshness.lagMs = HOUR_MS),
    'a lag of 0 with no asOf': (h) => Object.assign(h.reads[0].saw.freshness, { asOf: null, lagMs: 0 }),
    "an asOf past a reaction's event that the row lacks": (h) =>
      h.reads.push(read(sighting('products', 'P', product(2, 5), 400, 390))),
    'the same, known only from another read': (h) => {
      h.records[2].sentAt = 999;
      h.reads.push(read(sighting('products', 'P', product(2, 5), 900, 890)));
    },
    'an asOf past a failure that a customer lacks': (h) => seeCustomerLater(h, customer(3, 3, '10.50'), 900, 890),
    'an asOf past an order, for a customer who has another instead': (h) =>
      seeCustomerLater(h, customer(2, 2, '4.50'), 900, 805),
  },
  caughtUp: {
    'a token that the row has not reached': (h) => h.reads[0].after.push('stock'),
    'the same for a row of many streams': (h) =>
      h.reads.push(read(sighting('customers', 'C', null, 320, 250), 'place')),
    "a token for one of a customer's orders, of which the row has another": (h) =>
      seeCustomerLater(h, customer(1, 1, '3.00'), 900, 650, 'O2'),
  },
  revisions: {
    'an older revision after a newer': (h) => h.subscribers[0].saw.reverse(),
    'null sent for a live row': (h) => h.subscribers[0].saw.splice(1, 0, sighting('orders', 'O', null, 330, 250)),
    'a change under the same revision': (h) => (h.subscribers[0].saw[0].row.revision = 'r2'),
  },
  newest: { 'a subscriber that misses the last change': (h) => h.subscribers[0].saw.pop() },
  parked: {
    'a dead letter': (h) => (h.deadLetters = 1),
    'a parked stream': (h) => (h.reads[0].saw.freshness.parked = 1),
  },
  kafkaAway: {
    'a command that waits for Kafka': (h) => h.spans.push(span('kafka-away', 150, 299)),
    'an outage in which nothing was tried': (h) => h.spans.push(span('kafka-away', 400, 500)),
  },
  mongoAway: {
    'a success without MongoDB': (h) => h.spans.push(span('mongo-away', 150, 250)),
    'a slow failure': (h) => {
      h.spans.push(span('mongo-away', 400, 99_000));
      h.reads.push({ startedAt: 401, endedAt: 402 + ANSWER_WITHIN_MS, failure: 'UNAVAILABLE', after: [] });
    },
  },
  restart: {
    'an answer cut off by a restart': (h) => {
      h.spans.push(span('rolling-restart', 150, 250));
      h.commands[1].attempts = [failed(199, 'cut'), stored(205, 'P', 2, true)];
    },
    'a process that fails on SIGTERM': (h) => h.exits.push({ name: 'relay-1', sent: 'SIGTERM', code: 1 }),
  },
  clocks: {
    'an asOf that stays behind after a jump': (h) => jumpClock(h, 900, 790),
    'an asOf that stays ahead after a jump': (h) => jumpClock(h, 900, HOUR_MS),
    'an asOf that takes more than ten seconds to come back': (h) => jumpClock(h, 10_801, 10_000),
    'an asOf that comes back at one gateway only': (h) => {
      jumpClock(h);
      h.reads[0].gateway = 'two';
    },
    'an asOf that stands still for as long as a skew lasts': (h) => {
      h.wrongClocks.push({ from: 660, to: 20_000, offsetsMs: [HOUR_MS] });
      h.reads.push(...lastReads(20_100, 20_050));
    },
  },
  answers: {
    'every read UNAVAILABLE with no outage': failEveryRead,
    'most commands throttled with no outage': (h) =>
      h.commands.forEach(({ attempts }: any) => attempts.unshift(failed(50, 'THROTTLED'))),
    'an asOf that is mostly null with no outage': (h) => hideAsOfs(everySighting(h).slice(0, 3)),
    'STALE_READ for a read with no token': (h) => (h.reads[0].failure = 'STALE_READ'),
    'a hang': (h) => h.commands[1].attempts.unshift(failed(190, 'hung')),
    'an internal error': (h) => h.reads.push({ ...failed(450, 'INTERNAL_SERVER_ERROR'), after: [] }),
  },
  recovery: {
    'a crash': (h) => h.exits.push({ name: 'relay-1', sent: null, code: 1 }),
    'a stall': (h) => h.stalls.push('Waited for the projections.'),
    'a command with no final answer': (h) => h.commands.push(addStock(failed(400, 'UNAVAILABLE'))),
  },
};

const plans = (fault: string) => (h: any) => [h.plan.faults.push(fault), h.struck.push(fault)];

/** Histories in which nothing is wrong, because what could show it is missing. */
const unproven: [string, CheckName, Change][] = [
  ['fewer commands than were planned', 'durable', (h) => (h.plan.commands = 4)],
  ['no repeat', 'once', (h) => h.commands[0].attempts.pop()],
  ['no expected version', 'versions', (h) => delete h.commands[0].expectedVersion],
  ['no refusal', 'refusals', (h) => h.commands.pop()],
  ['no record', 'ordered', (h) => (h.records = [])],
  ['every read UNAVAILABLE', 'prefixes', failEveryRead],
  ['null for every customer', 'prefixes', (h) => (h.reads[3].saw.row = null)],
  ['no order that got its stock', 'sagas', (h) => (h.log[5].type = 'InventoryRefused')],
  ['an asOf that is always null', 'asOf', (h) => hideAsOfs(everySighting(h))],
  ['the same for one projection', 'asOf', (h) => hideAsOfs([h.reads[3].saw])],
  ['the same for subscribers', 'asOf', (h) => hideAsOfs(h.subscribers[0].saw)],
  ['an asOf from before every write', 'asOf', (h) => everySighting(h).forEach((saw) => (saw.freshness.asOf = 1))],
  [
    'a caughtUp that is always false',
    'caughtUp',
    (h) => everySighting(h).forEach((saw) => (saw.freshness.caughtUp = false)),
  ],
  ['no read with a token', 'caughtUp', (h) => h.reads.forEach((one: any) => (one.after = []))],
  ['a subscriber who sees no change', 'revisions', (h) => h.subscribers[0].saw.shift()],
  ['no subscriber', 'newest', (h) => (h.subscribers = [])],
  ['an outage that covers the whole run', 'answers', (h) => h.spans.push(span('outage', 0, 999))],
  ['a fault that never struck', 'recovery', (h) => (h.struck = [])],
  ['Kafka never away, though that was planned', 'kafkaAway', plans('kafka-away')],
  ['MongoDB never away, though that was planned', 'mongoAway', plans('mongo-silent')],
  [
    'a restart that met no command',
    'restart',
    (h) => {
      plans('rolling-restart')(h);
      h.spans.push(span('rolling-restart', 400, 500));
      h.exits.push({ name: 'relay-1', sent: 'SIGTERM', code: 0 });
    },
  ],
  ['no wrong clock, though one was planned', 'clocks', plans('clock-ahead')],
  [
    'no read while a clock was wrong',
    'clocks',
    (h) => {
      jumpClock(h);
      h.wrongClocks[0].from = 750;
    },
  ],
];

describe('the checker accepts', () => {
  test.each(Object.entries(allowed))('%s', (_, change) => {
    expect([...brokenBy(change), ...unprovenBy(change)]).toEqual([]);
  });
});

describe('a check fails for lack of evidence', () => {
  test.each(unproven)('with %s', (_, name, change) => expect(unprovenBy(change)).toContain(name));

  test('with an empty history, whichever check it is', () => {
    const empty: Change = (h) => {
      for (const [name, value] of Object.entries(h)) if (Array.isArray(value)) h[name] = [];
      h.rows = { orders: {}, products: {}, customers: {} };
      h.plan = { commands: 0, faults: ['kafka-away', 'mongo-away', 'rolling-restart', 'clock-skew'] };
    };
    expect(unprovenBy(empty).sort()).toEqual(Object.keys(forbidden).sort());
  });
});

test('a check of faults that were not planned gives no verdict', () => {
  const judged = verdictsAfter(() => {}).map(({ name }) => name);
  expect(Object.keys(forbidden).filter((name) => !judged.includes(name as CheckName))).toEqual([
    'kafkaAway',
    'mongoAway',
    'restart',
    'clocks',
  ]);
});

describe.each(Object.entries(forbidden))('the check "%s" finds', (name, cases) => {
  test.each(Object.entries(cases))('%s', (_, change) => expect(brokenBy(change)).toContain(name));
});

test('the checker imports only its own files and Node', () => {
  const folder = new URL('../faults/check/', import.meta.url);
  const code = readdirSync(folder).map((file) => readFileSync(new URL(file, folder), 'utf8'));
  const imports = code.flatMap((text) => [...text.matchAll(/ from '(.+)'/g)].map(([, name]) => name!));
  expect(imports.filter((name) => !/^(\.\/[a-z-]+\.js|node:\w+)$/.test(name))).toEqual([]);
});
