import type { IncomingMessage, ServerResponse } from 'node:http';
import { splitUrl } from '../gateway/gateway.js';
import { isForeign } from '../gateway/origins.js';
import { hasRole } from '../model/actor.js';
import { TidemarkError } from '../errors.js';
import { shapeChanges, shapeOf } from '../domain/projection-shape.js';
import type { Feed } from '../rows/feed.js';
import type { Engine } from './engine.js';
import type { AuthPolicy } from './gateways.js';

function reply(response: ServerResponse, status: number, text: string, type = 'text/plain; charset=utf-8'): void {
  response.writeHead(status, { 'content-type': type, 'cache-control': 'no-store' }).end(`${text}\n`);
}

/**
 * Why a process should get no traffic yet. It depends on neither Kafka nor the write databases, since queries do not.
 */
function whyNotReady({ builders, board }: Engine, feed: Feed, serves: boolean): string | undefined {
  if (!feed.isCurrent) return 'The read database is out of reach.';
  // Staying unready keeps a rolling deployment on the old code until the new code's rows exist.
  for (const { model } of serves ? builders : []) {
    const live = board.view.control(model.name)?.live;
    if (!live || live.version > model.version) continue;
    if (live.version < model.version) return `Version ${model.version} of ${model.name} is being built.`;
    const changes = shapeChanges(live.shape, shapeOf(model));
    if (changes.length > 0) return `The rows of ${model.name} are from before a change: ${changes.join('; ')}.`;
  }
  return undefined;
}

/** The paths that every process serves. It returns false for any other. */
export function probes(
  engine: Engine,
  feed: Feed,
  authPolicy: AuthPolicy,
  serves: boolean,
): (request: IncomingMessage, response: ServerResponse) => boolean {
  const metrics = engine.meters.registry;

  async function serveMetrics(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { actor } = await authPolicy.authenticate(request.headers.authorization);
    if (isForeign(authPolicy.origins, request) || !hasRole(actor, 'metrics')) {
      return reply(response, actor.sub === null ? 401 : 403, 'Send a bearer token with the role "metrics".');
    }
    reply(response, 200, await metrics.metrics(), metrics.contentType);
  }

  function refuseMetrics(response: ServerResponse, error: unknown): void {
    if (error instanceof TidemarkError) return reply(response, error.extensions.retryable ? 503 : 401, error.message);
    engine.logger.error({ err: error }, 'The metrics could not be read');
    reply(response, 500, 'Internal server error.');
  }

  return (request, response) => {
    const { pathname } = splitUrl(request.url);
    if (pathname === '/health/live') {
      reply(response, 200, 'live');
    } else if (pathname === '/health/ready') {
      const reason = whyNotReady(engine, feed, serves);
      reply(response, reason ? 503 : 200, reason ?? 'ready');
    } else if (pathname === '/metrics') {
      serveMetrics(request, response).catch((error: unknown) => refuseMetrics(response, error));
    } else {
      return false;
    }
    return true;
  };
}
