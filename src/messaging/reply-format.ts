import { z } from 'zod';
import { headerOf, type IncomingRecord, type OutgoingRecord } from '../kafka/record.js';
import { ERROR_CODES, TidemarkError } from '../errors.js';
import { parseValue } from '../model/topic.js';

/**
 * The headers of Spring for Apache Kafka. In order: any bytes; a topic's name in UTF-8; a 4-byte big-endian integer.
 */
export const CORRELATION_ID = 'kafka_correlationId';
export const REPLY_TOPIC = 'kafka_replyTopic';
export const REPLY_PARTITION = 'kafka_replyPartition';

/** Milliseconds since 1970, in decimal. */
export const DEADLINE = 'tidemark-deadline';
/** Marks a reply as an error, and holds its code. */
const ERROR = 'tidemark-error';

/** Requests and replies are of no use after their deadline. */
export const SHORT_LIVED = { retentionMs: 60 * 60 * 1000 };

const errorBody = z.object({
  code: z.enum(ERROR_CODES),
  message: z.string(),
  field: z.string().optional(),
  reason: z.string().optional(),
  details: z.unknown().optional(),
});

/** Only a `TidemarkError` is meant for callers. Any other is masked. */
export function errorReply(error: unknown): Pick<OutgoingRecord, 'value' | 'headers'> {
  const body =
    error instanceof TidemarkError
      ? { ...error.extensions, message: error.message }
      : { code: 'INTERNAL_SERVER_ERROR', message: 'The responder failed.' };
  return { value: JSON.stringify(body), headers: { [ERROR]: body.code } };
}

export function errorIn(reply: IncomingRecord): Error | undefined {
  if (!headerOf(reply, ERROR)) return undefined;
  const { data } = errorBody.safeParse(parseValue('json', reply.value));
  if (!data) return new Error('The responder failed.');
  const { code, message, ...facts } = data;
  return new TidemarkError(code, message, facts);
}
