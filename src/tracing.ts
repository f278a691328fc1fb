import {
  isSpanContextValid,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
} from '@opentelemetry/api';
import { TidemarkError } from './errors.js';

const tracer = trace.getTracer('tidemark');
const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

export interface Traced {
  /** In the W3C form. It is stored with a commit and sent with its events, which is how a trace crosses Kafka. */
  readonly traceparent: string;
  end(error?: unknown): void;
}

function contextOf(traceparent: string | undefined): Context {
  const [, traceId, spanId, flags] = (traceparent && TRACEPARENT.exec(traceparent)) || [];
  if (!traceId || !spanId || !flags) return ROOT_CONTEXT;
  const parent = { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: true };
  return isSpanContextValid(parent) ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
}

/** Undefined unless the app has registered an OpenTelemetry SDK and that samples this trace. */
export function startTrace(
  name: string,
  parent: string | undefined,
  attributes: Attributes = {},
  kind = SpanKind.SERVER,
): Traced | undefined {
  const span = tracer.startSpan(name, { attributes, kind }, contextOf(parent));
  if (!span.isRecording()) return undefined;
  const { traceId, spanId, traceFlags } = span.spanContext();
  return {
    traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`,
    end(error) {
      // Only its code, since a message may quote the caller's data.
      if (error !== undefined)
        span.setStatus({
          code: SpanStatusCode.ERROR,
          message: error instanceof TidemarkError ? error.code : 'INTERNAL_SERVER_ERROR',
        });
      span.end();
    },
  };
}

/** A span within a trace that is being recorded. Work that has no parent costs nothing. */
export function continueTrace(name: string, parent: string | undefined, attributes?: Attributes): Traced | undefined {
  return parent === undefined ? undefined : startTrace(name, parent, attributes, SpanKind.INTERNAL);
}

/** Ends the spans when the work does. */
export function within<Result>(spans: readonly (Traced | undefined)[], work: Promise<Result>): Promise<Result> {
  const end = (error?: unknown): void => spans.forEach((span) => span?.end(error));
  if (spans.some(Boolean)) work.then(() => end(), end);
  return work;
}
