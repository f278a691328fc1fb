import type { mongo } from 'mongoose';
import { streamName } from '../../dist/model/names.js';
import { resumeTokenNow } from '../../dist/mongo/changes.js';
import { digest } from '../../dist/mutations/request.js';
import type { LogDocument } from '../../dist/outbox/log-document.js';
import { LOG, Log } from '../../dist/outbox/log.js';
import { relayLease } from '../../dist/outbox/relay.js';
import { ORDERS_DATABASE, tidemark } from '../contenders/tidemark.js';
import type { Bench } from '../harness/bench.js';
import type { Namespace } from '../harness/namespace.js';
import { until } from '../harness/until.js';
import { rebuild, type Rebuild } from '../measures/rebuild.js';
import { placedEvent, sampleOrders, type PlacedOrder } from './orders.js';

export interface Seeded {
  readonly namespace: Namespace;
  /** The rebuild that made its rows. */
  readonly rebuild: Rebuild;
}

/** Format 1, which every build reads. */
function documentOf(order: PlacedOrder): LogDocument {
  const { aggregate, epoch, time, actor, correlationId, causationId, type, dataversion, data } = placedEvent(order);
  const ids = { key: digest(order.id), commandId: order.id, fingerprint: digest(data), correlationId, causationId };
  const commits = [{ ...ids, time: new Date(time), actor, events: [{ type, dataversion, data }] }];
  return { format: 1, epoch, stream: streamName(aggregate, order.id), first: 1, last: 1, slot: 0, commits };
}

/** Moves the relay past the orders too, which leaves the state of an app whose history Kafka has since dropped. */
async function writeLog({ cluster }: Namespace, count: number): Promise<void> {
  const log = new Log(cluster.database(ORDERS_DATABASE));
  // Opening the log would give it this checkout's indexes, and it may be another's.
  const documents = await log.database.collection<LogDocument>(LOG)();
  const indexes = (await documents.indexes()).filter(({ name }) => name !== '_id_');
  // Indexes that are built last take a fraction of the time.
  await documents.dropIndexes();
  for (const orders of sampleOrders(0, count)) await documents.insertMany(orders.map(documentOf), { ordered: false });
  await documents.createIndexes(indexes, { socketTimeoutMS: 0 } as mongo.CreateIndexesOptions);
  const place = await resumeTokenNow(log.database);
  const { signal } = new AbortController();
  await until("the relay's lease", () => relayLease(log).hold(signal, (held) => held.save({ place })));
}

/** A namespace with this many sample orders in its log and its rows, set up by the checkout that will run on it. Jobs share it. */
export function seededTidemark(bench: Bench, orders = bench.scale.orders, checkout?: string): Promise<Seeded> {
  return bench.shared(`${checkout ?? 'tidemark'} with ${orders} orders`, async () => {
    const namespace = bench.namespace('run');
    // With empty projections in place, the rows come from a rebuild, which can be measured.
    await bench.fresh(tidemark({ checkout }), namespace, () => Promise.resolve());
    await writeLog(namespace, orders);
    return { namespace, rebuild: await rebuild(bench, namespace, orders, checkout) };
  });
}
