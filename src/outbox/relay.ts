import type { Logger } from 'pino';
import type { Brokers } from '../kafka/brokers.js';
import { Publisher } from '../kafka/publisher.js';
import { untilNextBeat, type Watermark } from '../consistency/watermark.js';
import { decodeInstant, encodeInstant, type Instant } from '../consistency/instant.js';
import { keepRunning, pause, runTogether } from '../concurrency/retry.js';
import { followChanges, resumeTokenNow, type ResumeToken } from '../mongo/changes.js';
import { isHistoryLost } from '../mongo/failures.js';
import { Lease, LEASES, type Held } from '../mongo/lease.js';
import { toRecord, topicOf } from './cloud-event.js';
import { loggedEventsOf, type LogDocument } from './log-document.js';
import { lingerWhenBusy } from './linger.js';
import { LOG, type Log } from './log.js';
import { scan } from './replay.js';
import { TopicEnds, type SavedEnds } from './topic-ends.js';

const CHECK_TOPICS_MS = 10_000;
const RELAY = 'relay';

export interface RelayState {
  /** The change stream's resume token (`place` is its stored name). Everything before it is in Kafka. */
  place: ResumeToken | null;
  ends: SavedEnds;
  /** The encoded instant at which the newest heartbeat was about to be written. */
  heartbeat: string;
}

export interface RelayOptions {
  readonly log: Log;
  readonly aggregates: readonly string[];
  readonly brokers: Brokers;
  readonly now: () => Instant;
  readonly publishWatermark: (watermark: Watermark) => Promise<void>;
  readonly logger: Logger;
}

interface Change {
  readonly fullDocument?: LogDocument;
  readonly beat?: string;
}

const COMMITS_AND_BEATS = [
  {
    $match: {
      $or: [
        { 'ns.coll': LOG, operationType: 'insert' },
        { 'ns.coll': LEASES, operationType: 'update', 'documentKey._id': RELAY },
      ],
    },
  },
  { $project: { fullDocument: 1, beat: '$updateDescription.updatedFields.heartbeat' } },
];

export function relayLease(log: Log): Lease<RelayState> {
  return new Lease(log.database, RELAY);
}

/**
 * Publishes a log to Kafka for as long as it holds the lease.
 *
 * It also makes the watermarks that `asOf` comes from, since consumer lag cannot show what is still in the log. The
 * relay notes the instant, then writes it as a heartbeat. Every command acknowledged before that instant precedes the
 * heartbeat in the change stream. So once the heartbeat has come back and Kafka has all that preceded it, the relay
 * publishes a watermark: that instant, with the topics' end offsets.
 */
class RelayTerm {
  private readonly publisher: Publisher;
  private readonly ends: TopicEnds;
  private resumeToken: ResumeToken | null;

  constructor(
    private readonly options: RelayOptions,
    private readonly held: Held<RelayState>,
  ) {
    this.publisher = new Publisher(options.brokers);
    this.ends = new TopicEnds(options.brokers, options.aggregates.map(topicOf), held.state.ends);
    this.resumeToken = held.state.place ?? null;
  }

  async run(): Promise<void> {
    try {
      await this.ends.open();
      await this.held.save({ ends: this.ends.saved() });
      this.resumeToken ??= await this.republish();
      await runTogether(this.held.signal, [
        (signal) => this.follow(signal),
        (signal) => this.beat(signal),
        (signal) => this.checkTopics(signal),
      ]);
    } catch (error) {
      if (isHistoryLost(error)) this.resumeToken = null;
      throw error;
    } finally {
      await this.held.save({ place: this.resumeToken, ends: this.ends.saved() }).catch(() => undefined);
      await this.publisher.close();
    }
  }

  /** With no resume token, the whole log is published again. Consumers drop the repeats. */
  private async republish(): Promise<ResumeToken> {
    const { log, aggregates } = this.options;
    await log.open();
    const resumeToken = await resumeTokenNow(log.database);
    for (const aggregate of aggregates) {
      for await (const { documents } of scan(log, aggregate)) {
        this.held.signal.throwIfAborted();
        await this.publish(documents);
      }
    }
    return resumeToken;
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const { log } = this.options;
    const linger = lingerWhenBusy();
    for await (const batch of followChanges<Change>(log.database, COMMITS_AND_BEATS, this.resumeToken!, signal)) {
      const documents = batch.changes.flatMap(({ fullDocument }) => fullDocument ?? []);
      await this.publish(documents);
      this.resumeToken = batch.resumeToken;
      const beat = batch.changes.findLast((change) => change.beat)?.beat;
      if (beat) this.publishWatermark(decodeInstant(beat));
      await linger(documents.length);
    }
  }

  /** Not awaited: events must keep reaching Kafka while the read database is down. */
  private publishWatermark(instant: Instant): void {
    const { publishWatermark, logger } = this.options;
    for (const end of this.ends.saved()) {
      publishWatermark({ ...end, ...instant }).catch((error: unknown) =>
        logger.debug({ err: error }, 'Could not publish a watermark'),
      );
    }
  }

  private async publish(documents: readonly LogDocument[]): Promise<void> {
    for (const [aggregate, events] of Map.groupBy(documents.flatMap(loggedEventsOf), (event) => event.aggregate)) {
      const topic = topicOf(aggregate);
      // Newer code may have an aggregate that this code lacks. Its events are relayed all the same.
      await this.ends.include(topic);
      this.ends.advance(topic, await this.publisher.send(topic, events.map(toRecord)));
    }
  }

  private async beat(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.held.save({
        heartbeat: encodeInstant(this.options.now()),
        place: this.resumeToken,
        ends: this.ends.saved(),
      });
      await pause(untilNextBeat(), signal);
    }
  }

  private async checkTopics(signal: AbortSignal): Promise<void> {
    for (await pause(CHECK_TOPICS_MS, signal); !signal.aborted; await pause(CHECK_TOPICS_MS, signal)) {
      await this.ends.check();
    }
  }
}

export function runRelay(options: RelayOptions, signal: AbortSignal): Promise<void> {
  const lease = relayLease(options.log);
  return keepRunning(options.logger, signal, () =>
    lease.holdWhenFree(signal, (held) => new RelayTerm(options, held).run()),
  );
}
