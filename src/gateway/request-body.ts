import type { IncomingMessage } from 'node:http';
import { GraphQLError } from 'graphql';
import { messageOf, TidemarkError } from '../errors.js';
import type { Holding } from '../limits/shares.js';
import { atCapacity } from './admission.js';

export const MAX_BODY_BYTES = 2 * 1024 * 1024;

/**
 * A body has this long to arrive, plus time for each byte received, so that trickling bytes gains nothing over
 * stalling.
 */
const PATIENCE_MS = 10_000;
const BYTES_PER_MS = 100;
/** About what a buffer takes beside its bytes, which matters for a body that comes a byte at a time. */
const CHUNK_OVERHEAD_BYTES = 256;

const utf8 = new TextDecoder('utf-8', { fatal: true });

function badRequest(message: string, status = 400): GraphQLError {
  return new GraphQLError(message, { extensions: { code: 'BAD_REQUEST', http: { status } } });
}

function tooLarge(): TidemarkError {
  return new TidemarkError('TOO_LARGE', `The limit is ${MAX_BODY_BYTES} bytes a request.`);
}

/** Reads the body with a timeout of its own, since the app's own server may have none. */
function receive(request: IncomingMessage, held: Holding): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let received = 0;
    let credited = 0;
    let timer: NodeJS.Timeout | undefined;

    function allow(ms: number): void {
      // If it was this process that stalled, what came meanwhile is read before the client is blamed.
      timer = setTimeout(() => setImmediate(onLate), ms);
    }
    function finish(error?: Error): void {
      clearTimeout(timer);
      timer = undefined;
      request.off('data', onData).off('end', finish).off('close', onClose);
      if (error) reject(error);
      else resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks));
    }
    function onData(data: Buffer | string): void {
      const chunk = typeof data === 'string' ? Buffer.from(data, request.readableEncoding!) : data;
      received += chunk.length;
      if (received > MAX_BODY_BYTES) finish(tooLarge());
      else if (!held.take(chunk.length + CHUNK_OVERHEAD_BYTES)) finish(atCapacity());
      else chunks.push(chunk);
    }
    function onLate(): void {
      if (!timer) return;
      const earnedMs = Math.floor((received - credited) / BYTES_PER_MS);
      credited = received;
      if (earnedMs > 0) allow(earnedMs);
      else finish(badRequest('The body took too long to arrive.', 408));
    }
    function onClose(): void {
      finish(badRequest('The connection closed before the body had arrived.'));
    }

    if (request.destroyed) return onClose();
    allow(PATIENCE_MS);
    request.on('data', onData).on('end', finish).on('close', onClose).resume();
  });
}

/** The JSON of a POST. Its bytes are added to `held` as they arrive, since declaring them costs a caller nothing. */
export async function readBody(request: IncomingMessage, held: Holding): Promise<unknown> {
  // Apollo Server refuses a POST that comes with no body here.
  if (request.method !== 'POST' || !/^application\/json\b/i.test(request.headers['content-type'] ?? ''))
    return undefined;
  const declared = Number(request.headers['content-length'] ?? 0);
  // Middleware of the app's own server may have read it already.
  if (request.readableEnded) {
    if (!held.take(declared)) throw atCapacity();
    return (request as { body?: unknown }).body;
  }
  if (declared > MAX_BODY_BYTES) throw tooLarge();
  // A small body usually comes with its headers, and then needs no timer and no listeners.
  const hasArrived = declared > 0 && request.readableLength === declared && !request.readableEncoding;
  if (hasArrived && !held.take(declared)) throw atCapacity();
  const body = hasArrived ? (request.read() as Buffer) : await receive(request, held);
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw badRequest(`The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** Reads and drops what is left of a body, so that its client gets to see the answer, and cuts off one that stalls. */
export function discardBody(request: IncomingMessage): void {
  request.resume();
  if (request.complete || request.destroyed) return;
  const { socket } = request;
  const timer = setTimeout(() => request.complete || socket.destroy(), PATIENCE_MS).unref();
  request.once('close', () => clearTimeout(timer));
}
