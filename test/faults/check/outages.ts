import { acknowledgements, isFinal, isRefusal, RETRYABLE } from './answers.js';
import type { Command, History, Read, Request, Span } from './history.js';

/** While MongoDB is away, no request takes longer than this. */
export const ANSWER_WITHIN_MS = 15_000;
/** With no outage, a busy machine may still fail one request in this many. */
const CALM_FAILURE_IN = 10;

export const spansOf = ({ spans }: History, kind: Span['kind']): Span[] => spans.filter((span) => span.kind === kind);
const isWithin = (request: Request, { from, to }: Span): boolean => request.startedAt > from && request.endedAt <= to;
const overlaps = (request: Request, { from, to }: Span): boolean => request.endedAt > from && request.startedAt < to;

function requestsOf({ commands, reads }: History): (Request | Read)[] {
  return [...commands.flatMap(({ attempts }) => attempts), ...reads];
}

/** Whether no fault that may fail a request was under way. Kafka's absence is not one. */
export function isCalm(request: Request, { spans }: History): boolean {
  return !spans.some((span) => span.kind !== 'kafka-away' && overlaps(request, span));
}

export function calmRequests(history: History) {
  const { commands, reads } = history;
  return {
    attempts: commands.flatMap(({ attempts }) => attempts).filter((attempt) => isCalm(attempt, history)),
    reads: reads.filter((read) => isCalm(read, history)),
  };
}

export function begunIn({ commands }: History, { from, probedUntil }: Span): Command[] {
  return commands.filter(({ attempts: [first] }) => first && first.startedAt > from && first.startedAt < probedUntil);
}

export function* failuresWithoutKafka(history: History): Iterable<string> {
  for (const span of spansOf(history, 'kafka-away')) {
    const commands = begunIn(history, span);
    if (!commands.some((command) => acknowledgements(command).length > 0)) yield 'no command was acknowledged';
    for (const { id, attempts } of commands) {
      if (!attempts.some((attempt) => isFinal(attempt) && isWithin(attempt, span))) yield `${id} waited for Kafka`;
    }
    if (!history.reads.some((read) => isWithin(read, span) && read.saw?.freshness.asOf)) yield 'no read was answered';
  }
}

/** How long each request took that met an outage of MongoDB. */
export function waitsWithoutMongo(history: History): number[] {
  const spans = spansOf(history, 'mongo-away');
  const met = requestsOf(history).filter((request) => spans.some((span) => overlaps(request, span)));
  return met.map(({ startedAt, endedAt }) => endedAt - startedAt);
}

export function* failuresWithoutMongo(history: History): Iterable<string> {
  for (const span of spansOf(history, 'mongo-away')) {
    const requests = requestsOf(history).filter((request) => isWithin(request, span));
    if (requests.length === 0) yield 'no request was answered';
    for (const { failure = 'success' } of requests) {
      if (!['UNAVAILABLE', 'OUTCOME_UNKNOWN'].includes(failure)) yield `a request ended with ${failure}`;
    }
  }
  for (const ms of waitsWithoutMongo(history)) if (ms > ANSWER_WITHIN_MS) yield `a request took ${ms} ms`;
}

/** A connection may close as a request is sent. But a request that a gateway has begun to carry out is answered. */
export function* lossesInRestarts(history: History): Iterable<string> {
  for (const span of spansOf(history, 'rolling-restart')) {
    for (const command of begunIn(history, span)) {
      const { id, attempts } = command;
      const answers = acknowledgements(command);
      const wasCut = attempts.some(({ failure }) => failure === 'cut');
      const onlyRepeats = answers.length > 0 && answers.every(({ receipt }) => receipt.replayed);
      if (!attempts.some(isFinal)) yield `${id} was never answered`;
      else if (wasCut && onlyRepeats) yield `${id} was stored, and its answer cut off`;
    }
  }
  for (const { name, sent, code } of history.exits) {
    if (sent === 'SIGTERM' && code !== 0) yield `${name} ended with ${code} on SIGTERM`;
  }
}

function* failuresWithNoOutage(history: History): Iterable<string> {
  const { attempts, reads } = calmRequests(history);
  const outcomes = {
    'attempts got no final answer': attempts.map(isFinal),
    'reads got no answer, or one with no asOf': reads.map(({ saw }) => Boolean(saw?.freshness.asOf)),
  };
  for (const [what, served] of Object.entries(outcomes)) {
    const failed = served.filter((wasServed) => !wasServed).length;
    if (failed > 1 + served.length / CALM_FAILURE_IN) yield `with no outage, ${failed} of ${served.length} ${what}`;
  }
}

export function* strangeAnswers(history: History): Iterable<string> {
  for (const request of requestsOf(history)) {
    const { failure, startedAt } = request;
    if (failure === undefined || isRefusal(request)) continue;
    const mayBeStale = 'after' in request && request.after.length > 0;
    if (failure === 'hung' || ![...RETRYABLE, ...(mayBeStale ? ['STALE_READ'] : [])].includes(failure)) {
      yield `a request of ${new Date(startedAt).toISOString()} ended with ${failure}`;
    }
  }
  yield* failuresWithNoOutage(history);
}

export function* failuresToRecover({ stalls, exits, commands }: History): Iterable<string> {
  yield* stalls;
  for (const { name, sent, code } of exits) if (sent === null) yield `${name} ended by itself with ${code}`;
  for (const { id, attempts } of commands) if (!attempts.some(isFinal)) yield `${id} never got a final answer`;
}
