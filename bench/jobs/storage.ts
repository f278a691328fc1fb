import { withReader } from '../../dist/kafka/partition-reader.js';
import { ORDERS_DATABASE, rolesWithout, tidemark } from '../contenders/tidemark.js';
import type { Job } from '../harness/job.js';
import { orderRate } from '../measures/order-rate.js';

/** Bytes for each event are also megabytes for each million. */
export default (async (bench) => {
  const count = Math.ceil(bench.scale.orders / 4);
  const namespace = bench.namespace();
  // Marks and timers are in the log's database, and would count as part of the log.
  const program = tidemark({ roles: rolesWithout('reactor') });
  await bench.fresh(program, namespace, (contender) => orderRate(bench, contender, { count, seconds: 600 }));

  const client = (await namespace.cluster.connect()).getClient();
  await client.db('admin').command({ fsync: 1 });
  const onDisk = async (name: string): Promise<number> => {
    const stats = await (await namespace.cluster.database(name).native()).command({ dbStats: 1, freeStorage: 1 });
    return (stats.totalSize - stats.totalFreeStorageSize) / count;
  };
  const { records } = await withReader(namespace.brokers, 'order-events', (reader) => reader.read(0, 0, 0));
  const inKafka = records.reduce((sum, { key, value }) => sum + key!.length + value!.length, 0) / records.length;

  const sizes = {
    'the log, with its indexes': await onDisk(ORDERS_DATABASE),
    'both projections, with theirs': await onDisk('tidemark_read'),
    'keys and values in Kafka': inKafka,
  };
  return Object.entries(sizes).map(([what, size]) => ({
    title: `A million orders: ${what}`,
    unit: 'MB',
    samples: { tidemark: [size] },
    targets: [],
  }));
}) satisfies Job;
