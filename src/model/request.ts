import type { z } from 'zod';
import { defineTopic, type Topic } from './topic.js';

const DEFAULT_TIMEOUT_MS = 5000;

/** A question that is asked and answered over Kafka, in JSON. Nothing of it is stored. */
export interface Request<Question extends z.ZodType = z.ZodType, Answer extends z.ZodType = z.ZodType> {
  readonly topic: Topic<string, Question>;
  readonly reply: Topic<string, Answer>;
  readonly timeoutMs: number;
}

/** The topic on which all gateways get their replies. */
export const REPLIES = 'replies';

export function defineRequest<Question extends z.ZodType, Answer extends z.ZodType>(options: {
  /** The topic that carries the requests. */
  readonly topic: string;
  readonly request: Question;
  readonly reply: Answer;
  readonly timeoutMs?: number;
}): Request<Question, Answer> {
  return {
    topic: defineTopic({ name: options.topic, format: 'json', schema: options.request }),
    reply: defineTopic({ name: REPLIES, format: 'json', schema: options.reply }),
    timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
  };
}

export interface Responder {
  readonly request: Request;
  respond(question: unknown, context: { signal: AbortSignal }): unknown;
}

/**
 * Answers a request. A `TidemarkError` that it throws reaches the caller; `signal` aborts at the request's deadline.
 */
export function respondTo<Question extends z.ZodType, Answer extends z.ZodType>(
  request: Request<Question, Answer>,
  respond: (
    question: z.output<Question>,
    context: { signal: AbortSignal },
  ) => z.input<Answer> | Promise<z.input<Answer>>,
): Responder {
  return { request, respond };
}
