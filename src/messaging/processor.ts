import { DueWorkStore } from '../consumer/due-work.js';
import { Consumer } from '../consumer/loop.js';
import { CORRELATION_HEADER, originOf } from '../consumer/topic-event.js';
import { headerOf, type Headers, type IncomingRecord } from '../kafka/record.js';
import { Transactor } from '../kafka/transactor.js';
import { allEnded } from '../concurrency/all-ended.js';
import { ORIGIN_HEADER, splitOrigin } from '../consistency/origin.js';
import { copyOf, oddityOf } from '../data/plain-json.js';
import type { Processor } from '../model/processor.js';
import { decodeValue, encodeValue } from '../model/topic.js';
import { consumerName } from '../model/topology.js';
import { TOPIC_ONLY, type ModuleContext } from '../reactions/context.js';
import { PartitionWriter, type Processed } from './partition-writer.js';

const MAX_KEY_LENGTH = 10_000;
const MAX_CORRELATION_BYTES = 256;

function process({ from, to, transform, key }: Processor, record: IncomingRecord): Processed {
  const values = transform(decodeValue(from, record.value));
  const [origin, correlation] = [originOf(record), headerOf(record, CORRELATION_HEADER)];
  const headers: Headers = {};
  if (origin && values.length > 0) headers[ORIGIN_HEADER] = splitOrigin(origin, values.length);
  if (correlation) headers[CORRELATION_HEADER] = correlation.subarray(0, MAX_CORRELATION_BYTES);
  const outputs = values.map((value) => ({
    key: key ? key(copyOf(value)) : record.key,
    value: encodeValue(to, value),
    headers,
  }));
  const oddity = outputs.map((output) => typeof output.key === 'string' && oddityOf(output.key)).find(Boolean);
  if (oddity) throw new Error(`A key holds ${oddity}, which UTF-8 cannot hold.`);
  // Kafka would refuse the record, and with it the whole transaction, for ever.
  if (outputs.some((output) => output.key !== null && !(output.key.length <= MAX_KEY_LENGTH))) {
    throw new Error(`Expected each key to be text of at most ${MAX_KEY_LENGTH} characters.`);
  }
  return { record, outputs };
}

/** A processor's consumer, and the function that runs it until the signal aborts. */
export function processorWorker(
  processor: Processor,
  context: ModuleContext,
): { consumer: Consumer<Processed>; run: (signal: AbortSignal) => Promise<void> } {
  const { brokers } = context;
  const { from, to } = processor;
  const name = consumerName({ kind: 'processor', name: processor.name });
  const due = new DueWorkStore(context.database, name);
  const writers = new Map<number, PartitionWriter>();

  const consumer = new Consumer<Processed>({
    ...context,
    ...TOPIC_ONLY,
    name,
    sources: [{ topic: from.name, decode: (record) => process(processor, record) }],
    prepare: () => brokers.ensureTopic(to.name),
    async handle(items) {
      const writes = [...Map.groupBy(items, ({ record }) => record.partition)].map(([partition, own]) => {
        const writer =
          writers.get(partition) ??
          new PartitionWriter(new Transactor(brokers, name, from.name, partition), to.name, due);
        writers.set(partition, writer);
        return writer.write(own);
      });
      await allEnded(writes);
      return new Map();
    },
  });
  return {
    consumer,
    async run(signal) {
      await consumer.run(signal);
      await Promise.all([...writers.values()].map((writer) => writer.close()));
    },
  };
}
