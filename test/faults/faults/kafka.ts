import { setTimeout } from 'node:timers/promises';
import { whileDead, whileFrozen } from '../cluster/child.js';
import { TOPICS } from '../evidence/archive.js';
import type { Random } from '../random.js';
import { fresh, type Stage } from '../stage.js';
import { waitFor } from '../wait-for.js';
import type { Fault } from './fault.js';

/** The broker stays dead until the other two carry the load. */
export const killBroker: Fault = {
  needs: ['kafka'],
  times: 3,
  strike: (stage, { random }) => whileDead([random.pick(stage.kafka.members)], () => fresh(stage)),
};

export const kafkaAway: Fault = {
  needs: ['kafka', 'mongo', 'gateway', 'relay', 'projector'],
  times: 1,
  strike: ({ kafka, load, spans }, { short }) =>
    whileDead(kafka.members, async () => {
      const from = Date.now();
      await Promise.all([setTimeout(short ? 6000 : 60_000), load.acknowledge(50)]);
      const probedUntil = Date.now();
      await Promise.all([load.finish('commands'), load.finish('requests')]);
      spans.push({ kind: 'kafka-away', from, probedUntil, to: Date.now() });
    }),
};

/** A short run has one turn, and gives it to the topic that most consumers read. */
function chooseTopic({ random, short }: { random: Random; short: boolean }): string {
  return short ? TOPICS[0]! : random.pick(TOPICS);
}

/** Holds the consumers back while commands go on, so that the records destroyed are ones that they still need. */
function withUnreadRecords({ roles, load }: Stage, destroy: () => Promise<unknown>): Promise<void> {
  return whileFrozen([...roles.projector, ...roles.reactor], async () => {
    await load.acknowledge(40);
    await destroy();
  });
}

export const truncateTopic: Fault = {
  needs: 'everything',
  times: 2,
  strike(stage, options) {
    const topic = chooseTopic(options);
    return withUnreadRecords(stage, async () => {
      const partitions = (await stage.archive.copy(topic)).map((end, partition) => ({ partition, offset: `${end}` }));
      await waitFor(`${topic} to be truncated`, () =>
        stage.kafka.admin(async (admin) => {
          // kafkajs looks for the leaders in metadata that only another call loads.
          await admin.fetchTopicOffsets(topic);
          await admin.deleteTopicRecords({ topic, partitions });
          return true;
        }),
      );
    });
  },
};

/** The relays are held still as well, or the archive would miss what they sent last. */
export const deleteTopic: Fault = {
  needs: 'everything',
  times: 2,
  strike(stage, options) {
    const { roles, archive, kafka } = stage;
    const topic = chooseTopic(options);
    return withUnreadRecords(stage, () =>
      whileFrozen(roles.relay, async () => {
        const copy = async (): Promise<string> => (await archive.copy(topic)).join();
        await waitFor(`${topic} to come to rest`, async () => (await copy()) === (await copy()));
        await kafka.admin((admin) => admin.deleteTopics({ topics: [topic], timeout: 30_000 }));
        archive.noteDeleted(topic);
        await waitFor(`${topic} to go`, () =>
          kafka.admin(async (admin) => !(await admin.listTopics()).includes(topic)),
        );
      }),
    );
  },
};

export const addPartitions: Fault = {
  needs: ['kafka'],
  times: 3,
  async strike({ kafka, load }, options) {
    const topic = chooseTopic(options);
    await kafka.admin(async (admin) => {
      const { topics } = await admin.fetchTopicMetadata({ topics: [topic] });
      const topicPartitions = [{ topic, count: topics[0]!.partitions.length + 1 }];
      await admin.createPartitions({ topicPartitions, timeout: 30_000 });
    });
    await load.acknowledge(20);
  },
};
