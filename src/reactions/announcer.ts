import { dueWorkIn } from '../consumer/due-work.js';
import type { Brokers } from '../kafka/brokers.js';
import { withReader } from '../kafka/partition-reader.js';
import { untilNextBeat, type Announcement } from '../model/announcement.js';
import { Wakeup } from '../model/wakeup.js';
import type { Database } from '../mongo/cluster.js';
import { outgoingIn } from './outgoing.js';

const LONGEST_SILENCE_MS = 5000;

/** A reaction or processor that writes to the topic. */
export interface AnnouncedWriter {
  readonly consumer: string;
  /** Where a reaction keeps what it has yet to do. A processor holds nothing back. */
  readonly database: Database | undefined;
  /** It has taken in all that was acknowledged before this time; 0 if that is not known. */
  passed(): number;
  onAdvance(listener: () => void): () => void;
}

/** Gives the time before which the writer has put everything into Kafka. The reads follow the way that an event takes. */
function writtenBefore({ consumer, database, passed }: AnnouncedWriter): () => Promise<number> {
  if (!database) return () => Promise.resolve(passed());
  const [due, outgoing] = [dueWorkIn(database), outgoingIn(database)];
  const oldest = { sort: { time: 1 as const }, projection: { time: 1 } };
  return async () => {
    const taken = passed();
    const putOff = await (await due()).findOne({ consumer, kind: { $in: ['stream', 'retry'] } }, oldest);
    const unsent = await (await outgoing()).findOne({ consumer }, oldest);
    return Math.min(taken, putOff?.time?.getTime() ?? Infinity, unsent?.time.getTime() ?? Infinity);
  };
}

/**
 * Carries freshness through a topic that has no relay. It announces where the topic ends, with the time before which the
 * app's own writers had written everything; for a topic that only others write, that is now.
 */
export async function announceTopic(
  options: {
    topic: string;
    writers: readonly AnnouncedWriter[];
    brokers: Brokers;
    announce: (announcement: Announcement) => Promise<void>;
  },
  signal: AbortSignal,
): Promise<void> {
  const { topic, writers, brokers, announce } = options;
  const bounds = writers.map(writtenBefore);
  await brokers.ensureTopic(topic);
  const wakeup = new Wakeup();
  const stops = writers.map((writer) => writer.onAdvance(wakeup.wake));
  try {
    await withReader(brokers, topic, async (reader) => {
      for (
        let last = 0;
        !signal.aborted;
        await wakeup.sleep(writers.length > 0 ? LONGEST_SILENCE_MS : untilNextBeat(), signal)
      ) {
        const at = Math.min(Date.now(), ...(await Promise.all(bounds.map((bound) => bound()))));
        if (at > last) await announce({ topic, at: (last = at), offsets: await reader.ends(), series: 0 });
      }
    });
  } finally {
    for (const stop of stops) stop();
  }
}
