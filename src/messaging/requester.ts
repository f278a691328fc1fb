import { randomInt, randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Brokers } from '../kafka/brokers.js';
import { withReader } from '../kafka/partition-reader.js';
import { Publisher } from '../kafka/publisher.js';
import { headerOf, type IncomingRecord } from '../kafka/record.js';
import { badInput, firstIssue, TidemarkError } from '../errors.js';
import { REPLIES, type Request } from '../model/request.js';
import { keepRunning, once } from '../concurrency/retry.js';
import { decodeValue, encodeValue } from '../model/topic.js';
import type { ClusterClock } from '../mongo/cluster-clock.js';
import { CORRELATION_ID, DEADLINE, errorIn, REPLY_PARTITION, REPLY_TOPIC, SHORT_LIVED } from './reply-format.js';
import { sharedSends } from './shared-sends.js';

const FETCH_WAIT_MS = 1000;

/** Asks over Kafka and waits for the answer. With none in time it throws a retryable `UNAVAILABLE`. */
export type Ask = <Question extends z.ZodType, Answer extends z.ZodType>(
  request: Request<Question, Answer>,
  question: z.input<Question>,
) => Promise<{ correlationId: string; reply: z.output<Answer> }>;

/**
 * Sends a gateway's requests and waits for the replies. All gateways share one reply topic. Each reads one partition of
 * it, with no consumer group, starting at the end before its first request, and ignores replies meant for others.
 */
export class Requester {
  private readonly waiting = new Map<string, (reply: IncomingRecord) => void>();
  private readonly topics = new Map<string, () => Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly publisher: Publisher;
  private readonly send: ReturnType<typeof sharedSends>;
  private listening: Promise<void> | undefined;

  /** Resolves to the partition, once no reply to it can be missed. */
  private readonly listen = once(async (): Promise<number> => {
    await this.brokers.ensureTopic(REPLIES, SHORT_LIVED);
    const ends = await withReader(this.brokers, REPLIES, (reader) => reader.ends());
    const partition = randomInt(ends.length);
    this.listening = this.receive(partition, ends[partition]!);
    return partition;
  });

  constructor(
    private readonly brokers: Brokers,
    private readonly logger: Logger,
    /** The clock for deadlines, which responders use too. */
    private readonly clock: ClusterClock,
  ) {
    this.publisher = new Publisher(brokers);
    this.send = sharedSends(this.publisher);
  }

  readonly ask: Ask = async (request, question) => {
    const { error } = request.topic.schema.safeParse(question);
    if (error) throw badInput(firstIssue(error).field, firstIssue(error).problem);
    const correlationId = randomUUID();
    const deadline = this.clock.latest() + request.timeoutMs;
    let timer: NodeJS.Timeout | undefined;
    try {
      const reply = await new Promise<IncomingRecord>((resolve, reject) => {
        const fail = (message: string, cause?: unknown): void =>
          reject(new TidemarkError('UNAVAILABLE', message, {}, { cause }));
        timer = setTimeout(() => fail(`No answer came within ${request.timeoutMs} ms. Try again.`), request.timeoutMs);
        this.waiting.set(correlationId, resolve);
        this.post(request, encodeValue(request.topic, question), correlationId, deadline).catch((cause: unknown) =>
          fail('Kafka is out of reach. Try again.', cause),
        );
      });
      const failure = errorIn(reply);
      if (failure) throw failure;
      return { correlationId, reply: decodeValue(request.reply, reply.value) as never };
    } finally {
      clearTimeout(timer);
      this.waiting.delete(correlationId);
    }
  };

  async close(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.listening, this.publisher.close()]);
  }

  private async post(
    { topic: { name } }: Request,
    value: string,
    correlationId: string,
    deadline: number,
  ): Promise<void> {
    if (!this.topics.has(name))
      this.topics.set(
        name,
        once(() => this.brokers.ensureTopic(name, SHORT_LIVED)),
      );
    const partition = Buffer.alloc(4);
    partition.writeInt32BE(await this.listen());
    await this.topics.get(name)!();
    const headers = {
      [CORRELATION_ID]: correlationId,
      [REPLY_TOPIC]: this.brokers.prefix + REPLIES,
      [REPLY_PARTITION]: partition,
      [DEADLINE]: String(deadline),
    };
    await this.send(name, { key: null, value, headers });
  }

  private receive(partition: number, from: number): Promise<void> {
    const { signal } = this.stopping;
    let offset = from;
    return keepRunning(this.logger, signal, async () => {
      await this.brokers.ensureTopic(REPLIES, SHORT_LIVED);
      // After an outage the topic may no longer hold this offset.
      const { low, high } = (await this.brokers.offsetRanges(REPLIES))[partition]!;
      if (offset < low || offset > high) offset = low;
      await withReader(this.brokers, REPLIES, async (reader) => {
        while (!signal.aborted) {
          const { records, next } = await reader.read(partition, offset, FETCH_WAIT_MS);
          for (const record of records) this.waiting.get(String(headerOf(record, CORRELATION_ID)))?.(record);
          offset = next;
        }
      });
    });
  }
}
