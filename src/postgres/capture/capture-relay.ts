import type { Logger } from 'pino';
import type { Brokers } from '../../kafka/brokers.js';
import { untilNextBeat } from '../../consistency/watermark.js';
import type { Instant } from '../../consistency/instant.js';
import { keepRunning, pause, runTogether } from '../../concurrency/retry.js';
import { Lease, type Held } from '../../mongo/lease.js';
import { TopicEnds, type SavedEnds } from '../../outbox/topic-ends.js';
import type { BoardStore } from '../../rows/board-store.js';
import type { Capture } from './capture.js';
import type { Message } from './read-record.js';

const SLOT_POLL_MS = 200;
const CHECK_MS = 5000;
const MAX_SAMPLES = 1000;

interface RelayState {
  ends: SavedEnds;
}

export interface CaptureRelayContext {
  readonly board: BoardStore;
  readonly brokers: Brokers;
  readonly logger: Logger;
}

/**
 * Runs while this process holds a source's lease, and tells projectors up to what time Kafka has the source's commits.
 */
class Term {
  private ends: SavedEnds;

  constructor(
    private readonly context: CaptureRelayContext,
    private readonly capture: Capture,
    private readonly held: Held<RelayState>,
  ) {
    this.ends = held.state.ends ?? [];
  }

  async run(): Promise<void> {
    if (this.capture.source.existing) return this.followSlot(this.held.signal);
    await this.checkTopic();
    await runTogether(this.held.signal, [(signal) => this.beat(signal), (signal) => this.tend(signal)]);
  }

  /**
   * Notes the instant, then commits it as a logical message. Debezium sends transactions in the order of their
   * commits, and to one partition, so the projector that meets the message has met every commit before that instant.
   */
  private async beat(signal: AbortSignal): Promise<void> {
    const { database, name } = this.capture;
    while (!signal.aborted) {
      const message: Message = { ...this.context.board.now(), series: this.ends[0]!.series };
      await database.query('SELECT pg_logical_emit_message(true, $1, $2::text)', [name, JSON.stringify(message)]);
      await pause(untilNextBeat(), signal);
    }
  }

  /**
   * Makes watermarks for an existing connector. It has many partitions with no order between them, so a heartbeat would
   * prove nothing. But it confirms an LSN to its slot only once Kafka has acknowledged everything before it. So we
   * sample the end of the write-ahead log, and once the slot passes a sample, the topics' ends cover every commit
   * before it.
   */
  private async followSlot(signal: AbortSignal): Promise<void> {
    for (let samples: { instant: Instant; end: number }[] = []; !signal.aborted; await pause(SLOT_POLL_MS, signal)) {
      const instant = this.context.board.now();
      const slot = await this.capture.slot();
      if (!slot) throw new Error(`The slot ${this.capture.name} does not exist.`);
      const passed = samples.findLast(({ end }) => end < slot.confirmed);
      samples = samples.filter(({ end }) => end >= slot.confirmed);
      if (samples.length >= MAX_SAMPLES) samples = samples.filter((_, index) => index % 2 === 0);
      samples.push({ instant, end: slot.end });
      if (!passed) continue;
      await this.readEnds();
      await Promise.all(this.ends.map((end) => this.context.board.publishWatermark({ ...end, ...passed.instant })));
    }
  }

  private async readEnds(): Promise<void> {
    const { topics } = this.capture;
    const ends = new TopicEnds(this.context.brokers, topics, this.ends);
    await ends.open();
    this.ends = ends.saved().filter(({ topic }) => topics.includes(topic));
    await this.held.save({ ends: this.ends });
  }

  private async checkTopic(): Promise<void> {
    await this.capture.ensureTopic();
    await this.readEnds();
  }

  private async tend(signal: AbortSignal): Promise<void> {
    let reported: string | undefined;
    for (await pause(CHECK_MS, signal); !signal.aborted; await pause(CHECK_MS, signal)) {
      await this.checkTopic();
      const trouble = await this.reviveConnector().catch((error: Error) => error.message);
      if (trouble && trouble !== reported && !signal.aborted) this.context.logger.warn(trouble);
      reported = trouble;
    }
  }

  /**
   * Restarts a failed connector or task, which Kafka Connect does not do by itself. Returns what is wrong, if anything.
   */
  private async reviveConnector(): Promise<string | undefined> {
    const { name } = this.capture;
    const client = this.capture.client();
    if (!client) {
      const advice = 'Set KAFKA_CONNECT_URL, or register what `tidemark connector print` gives';
      return (await this.capture.slot()) ? undefined : `The slot ${name} does not exist. ${advice}`;
    }
    const status = await client.status();
    if (!status) return `The connector ${name} does not exist. Run \`tidemark connector register\``;
    const failed = [status.connector, ...status.tasks].find(({ state }) => state === 'FAILED');
    if (!failed) return undefined;
    await client.restartFailed();
    const causes = (failed.trace ?? '').split('\n').filter((line) => /^\S/.test(line));
    return `The connector ${name} failed, and is being restarted: ${causes.at(-1)}`;
  }
}

/** The relay's work for a source: it registers the connector, keeps it running, and provides for its watermarks. */
export async function runCaptureRelay(
  parent: CaptureRelayContext,
  capture: Capture,
  signal: AbortSignal,
): Promise<void> {
  const { board, brokers } = parent;
  const logger = parent.logger.child({ role: 'relay', source: capture.source.name });
  for (const warning of capture.source.existing?.warnings ?? []) logger.warn(warning);
  const lease = new Lease<RelayState>(board.database, `capture/${capture.source.name}`);
  const term = (held: Held<RelayState>): Promise<void> => new Term({ board, brokers, logger }, capture, held).run();
  const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
  await Promise.all([
    // Registering the connector is retried on its own, since heartbeats must go on while Connect's REST API is away.
    keepRunning(
      logger,
      signal,
      async () => void (await Promise.race([capture.prepared().then(() => stopped), stopped])),
    ),
    keepRunning(logger, signal, () => lease.holdWhenFree(signal, term)),
  ]);
}
