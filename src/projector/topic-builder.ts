import { originOf, topicEvent } from '../consumer/topic-event.js';
import { isSameGeneration } from '../rows/generation.js';
import { Publisher } from '../kafka/publisher.js';
import type { IncomingRecord } from '../kafka/record.js';
import { keysOf } from '../domain/fold.js';
import type { Module } from '../model/module.js';
import { splitStreamName } from '../model/names.js';
import type { Projection } from '../model/projection.js';
import { isTopic, type Topic } from '../model/topic.js';
import { upstreamOf } from '../model/topology.js';
import type { LogOf } from '../outbox/replay.js';
import { RowStore } from '../rows/row-store.js';
import { applyRecords, type TopicItem } from './folding/apply-records.js';
import type { Builder, ProjectorContext, Target } from './builder.js';
import { consumerOf } from './folding/parking.js';
import { rowPublisher } from './folding/publish-rows.js';
import { checkHistory, checkUnread } from './rebuilding/topic-history.js';

const MAX_ROW_RECORD_BYTES = 16 * 1024 * 1024;

/** Builds a projection from outside topics. Kafka is then the only history, so there is nothing to reconcile with. */
export function topicBuilder(
  projection: Projection,
  modules: readonly Module[],
  context: Pick<ProjectorContext, 'brokers' | 'board'> & { readonly logOf: LogOf },
): Builder<TopicItem> & { close(): Promise<void> } {
  const { brokers, board, logOf } = context;
  const { name, publishTo } = projection;
  const topics = projection.sources.filter(isTopic);
  const upstream = upstreamOf(modules, topics).flatMap((source) => (isTopic(source) ? [] : source.name));
  const publisher = new Publisher(brokers);

  function decode(topic: Topic, record: IncomingRecord): TopicItem {
    const found = originOf(record);
    const aggregate = found && splitStreamName(found.stream).aggregate;
    // If an aggregate reaches this projection by two routes, an event's shares add up to 2, so reaching 1 proves
    // nothing. The origin is then ignored, and its consistency token waits for `asOf`.
    const origin = found && upstream.filter((source) => source === aggregate).length === 1 ? found : undefined;
    try {
      const event = topicEvent(topic, record);
      return { record, origin, read: { event, keys: keysOf(projection, event) } };
    } catch (error) {
      return { record, origin, read: { error } };
    }
  }

  /**
   * Committed offsets with no checkpoints mean that the read database was lost. Starting from them would skip records,
   * so the consumer group is deleted.
   */
  async function forgetStaleOffsets({ store }: Target): Promise<void> {
    const group = consumerOf(store.name);
    const committed = await Promise.all(topics.map((topic) => brokers.committed(group, topic.name)));
    if (!committed.flat().some((offset) => offset > 0) || (await (await store.checkpoints()).findOne())) return;
    // This fails if the group has members, but they made the same check when they started.
    await brokers.deleteGroups([group]).catch(() => undefined);
  }

  return {
    model: { ...projection, follows: [...new Set(upstream)] },
    sources: topics.map((topic) => ({ topic: topic.name, decode: (record) => decode(topic, record) })),
    aggregates: [],
    reconcile: async function* () {},
    close: () => publisher.close(),

    // The epoch of the upstream logs, since it is their consistency tokens that wait for this projection.
    async epoch() {
      const logs = await Promise.all(upstream.map((aggregate) => logOf(aggregate).open()));
      return Math.max(1, ...logs.map(({ epoch }) => epoch));
    },

    async checkRebuild() {
      const control = await board.readControl(name);
      if (!control) return;
      const live = new RowStore(board.database, projection, control.live);
      for (const topic of topics) await checkHistory(brokers, topic.name, live);
    },

    writeTo(target) {
      const publish = publishTo && rowPublisher(publisher, publishTo.name, board, target);
      return {
        async prepare() {
          if (publishTo) await brokers.ensureTopic(publishTo.name, { maxRecordBytes: MAX_ROW_RECORD_BYTES });
          await forgetStaleOffsets(target);
          if (!isSameGeneration(board.view.control(name)?.next, target.store.generation)) return;
          for (const topic of topics) await checkUnread(brokers, topic.name, target.store);
        },
        async handle(items, signal) {
          const failures = await applyRecords(projection, target, items, signal);
          await publish?.([...new Set(items.flatMap(({ read }) => ('keys' in read ? read.keys : [])))]);
          return failures;
        },
        handleHistory: () => Promise.resolve(),
        resume: () => Promise.resolve(),
      };
    },
  };
}
