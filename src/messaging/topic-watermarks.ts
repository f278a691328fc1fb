import type { mongo } from 'mongoose';
import { dueWorkIn, type StreamWork } from '../consumer/due-work.js';
import type { Brokers } from '../kafka/brokers.js';
import { withReader } from '../kafka/partition-reader.js';
import { untilNextBeat, type Watermark } from '../consistency/watermark.js';
import { earliestOf, encodeInstant, type Instant } from '../consistency/instant.js';
import { backoff, pause } from '../concurrency/retry.js';
import { Wakeup } from '../concurrency/wakeup.js';
import type { Database } from '../mongo/cluster.js';
import { outgoingIn } from '../reactions/outgoing.js';

const LONGEST_SILENCE_MS = 5000;
const LONGEST_POLL_MS = 500;
const PAGE_DOCUMENTS = 500;

/** A reaction or processor that writes to the topic. */
export interface TopicWriter {
  readonly consumer: string;
  /** Where a reaction keeps what it has yet to do. A processor holds nothing back. */
  readonly database: Database | undefined;
  /** The instant up to which it has consumed its input. */
  passed(): Instant;
  onAdvance(listener: () => void): () => void;
}

/**
 * Waits until the work that the filter finds now is done, whatever is added meanwhile. `undone` finds one piece again.
 */
async function untilDone<Stored extends mongo.Document>(
  collection: mongo.Collection<Stored>,
  filter: mongo.Filter<Stored>,
  undone: (work: mongo.WithId<Stored>) => mongo.Filter<Stored>,
  signal: AbortSignal,
): Promise<void> {
  const pending = await collection.find(filter, { projection: { through: 1 } }).toArray();
  for (let start = 0; start < pending.length; start += PAGE_DOCUMENTS) {
    const page = { $or: pending.slice(start, start + PAGE_DOCUMENTS).map(undone) } as mongo.Filter<Stored>;
    for (let polls = 0; await collection.findOne(page, { projection: { _id: 1 } }); polls++) {
      await pause(backoff(polls, 10, LONGEST_POLL_MS), signal);
      signal.throwIfAborted();
    }
  }
}

/**
 * Returns a function that gives an instant up to which all of the writer's output is in Kafka. Input that a reaction
 * has consumed may still wait for a retry, and its output may then wait to be sent, so this waits for both, in that
 * order.
 */
function writtenBefore({ consumer, database, passed }: TopicWriter, signal: AbortSignal): () => Promise<Instant> {
  if (!database) return () => Promise.resolve(passed());
  const [due, outgoing] = [dueWorkIn<StreamWork>(database), outgoingIn(database)];
  const putOff: mongo.Filter<StreamWork> = { consumer, kind: { $in: ['stream', 'retry'] } };
  return async () => {
    const taken = passed();
    await untilDone(await due(), putOff, ({ _id, through }) => ({ _id, version: { $lte: through } }), signal);
    await untilDone(await outgoing(), { consumer }, ({ _id }) => ({ _id }), signal);
    return taken;
  };
}

/**
 * Publishes watermarks for a topic that has no relay, so that its projections have an `asOf`. Each holds the topic's
 * end offsets, and the instant up to which the app's own writers had written everything. If the app does not write to
 * the topic, that instant is now.
 */
export async function publishTopicWatermarks(
  options: {
    topic: string;
    writers: readonly TopicWriter[];
    brokers: Brokers;
    now: () => Instant;
    publishWatermark: (watermark: Watermark) => Promise<void>;
  },
  signal: AbortSignal,
): Promise<void> {
  const { topic, writers, brokers, now, publishWatermark } = options;
  const bounds = writers.map((writer) => writtenBefore(writer, signal));
  await brokers.ensureTopic(topic);
  const wakeup = new Wakeup();
  const stops = writers.map((writer) => writer.onAdvance(wakeup.wake));
  try {
    await withReader(brokers, topic, async (reader) => {
      for (
        let last = '';
        !signal.aborted;
        await wakeup.sleep(writers.length > 0 ? LONGEST_SILENCE_MS : untilNextBeat(), signal)
      ) {
        const instant = writers.length > 0 ? earliestOf(await Promise.all(bounds.map((bound) => bound()))) : now();
        if (encodeInstant(instant) === last) continue;
        last = encodeInstant(instant);
        await publishWatermark({ topic, ...instant, offsets: await reader.ends(), series: 0 });
      }
    });
  } finally {
    for (const stop of stops) stop();
  }
}
