import { Consumer } from '../consumer/loop.js';
import { Publisher } from '../kafka/publisher.js';
import { headerOf, type IncomingRecord, type OutgoingRecord } from '../kafka/record.js';
import { badInput, messageOf, TidemarkError } from '../errors.js';
import { fitJson } from '../data/exact-json.js';
import type { Responder } from '../model/request.js';
import { encodeValue, parseValue } from '../model/topic.js';
import { TOPIC_ONLY, type ModuleContext } from '../reactions/context.js';
import { CORRELATION_ID, DEADLINE, errorReply, REPLY_PARTITION, REPLY_TOPIC, SHORT_LIVED } from './reply-format.js';
import { sharedSends } from './shared-sends.js';

const MAX_REQUESTS_UNDER_WAY = 5000;

interface Asked {
  readonly record: IncomingRecord;
  readonly correlationId: Buffer;
  readonly topic: string;
  readonly partition: number | undefined;
  readonly deadline: number;
}

function readRequest({ request }: Responder, record: IncomingRecord): Asked {
  const [correlationId, topic, partition, deadline] = [CORRELATION_ID, REPLY_TOPIC, REPLY_PARTITION, DEADLINE].map(
    (name) => headerOf(record, name),
  );
  if (!correlationId || !topic) throw new Error(`A request needs the headers ${CORRELATION_ID} and ${REPLY_TOPIC}.`);
  if (partition && partition.length !== 4) throw new Error(`Expected ${REPLY_PARTITION} to be a 4-byte integer.`);
  return {
    record,
    correlationId,
    topic: topic.toString(),
    partition: partition?.readUInt32BE(),
    deadline: Number(deadline?.toString()) || record.timestamp + request.timeoutMs,
  };
}

function questionOf({ request }: Responder, { value }: IncomingRecord): unknown {
  let json: unknown;
  try {
    json = parseValue('json', value);
  } catch (error) {
    throw badInput('', messageOf(error));
  }
  const fit = fitJson(request.topic.schema, json);
  if ('data' in fit) return fit.data;
  throw badInput(fit.field, fit.problem);
}

/** Answers a request's topic until the signal aborts. */
export async function runResponder(responder: Responder, context: ModuleContext, signal: AbortSignal): Promise<void> {
  const { topic, reply, timeoutMs } = responder.request;
  const { brokers, logger, clock } = context;
  // A requester gives its reply topic's full name.
  const publisher = new Publisher(brokers, '');
  const send = sharedSends(publisher);

  async function answerOf(
    record: IncomingRecord,
    expiry: AbortSignal,
  ): Promise<Pick<OutgoingRecord, 'value' | 'headers'>> {
    try {
      return { value: encodeValue(reply, await responder.respond(questionOf(responder, record), { signal: expiry })) };
    } catch (error) {
      if (!(error instanceof TidemarkError) && !expiry.aborted) logger.error({ err: error }, 'A responder failed');
      return errorReply(error);
    }
  }

  async function answer({ record, correlationId, topic: replyTopic, partition, deadline }: Asked): Promise<void> {
    const left = Math.min(deadline - clock.earliest(), timeoutMs);
    if (left <= 0) return;
    const expiry = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const expired = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(void expiry.abort()), left)));
    const result = await Promise.race([answerOf(record, expiry.signal), expired]);
    clearTimeout(timer);
    if (!result) return;
    // A reply that cannot be sent is not worth holding other requests back for: its requester times out.
    await send(replyTopic, {
      key: null,
      partition,
      value: result.value,
      headers: { ...result.headers, [CORRELATION_ID]: correlationId },
    }).catch((error: unknown) => logger.warn({ err: error }, 'Could not send a reply'));
  }

  await new Consumer<Asked>({
    ...context,
    ...TOPIC_ONLY,
    name: `responder.${topic.name}`,
    sources: [{ topic: topic.name, topicOptions: SHORT_LIVED, decode: (record) => readRequest(responder, record) }],
    overlap: MAX_REQUESTS_UNDER_WAY,
    handle: (requests) => Promise.all(requests.map(answer)).then(() => new Map()),
  }).run(signal);
  await publisher.close();
}
