import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { forbidden } from '../errors.js';
import type { Example } from '../model/module.js';
import type { Authenticate } from './authenticate.js';
import { refuse, refuseUpgrade, serveHttp } from './http.js';
import { Operations, type OperationsOptions } from './operations.js';
import { answerCors, isForeign, type OriginPolicy } from './origins.js';
import { servePlayground, wantsPage } from './playground.js';
import { Sockets } from './sockets.js';

export interface GatewayOptions extends OperationsOptions {
  readonly path: string;
  readonly authenticate: Authenticate;
  readonly origins: OriginPolicy;
  readonly examples: readonly Example[];
}

export function splitUrl(url = ''): { pathname: string; search: string } {
  const mark = url.indexOf('?');
  return mark < 0 ? { pathname: url, search: '' } : { pathname: url.slice(0, mark), search: url.slice(mark) };
}

/** One schema at one path: HTTP, WebSockets and Playground. */
export class Gateway {
  private readonly operations: Operations;
  private readonly sockets: Sockets;

  constructor(private readonly options: GatewayOptions) {
    this.operations = new Operations(options);
    this.sockets = new Sockets(this.operations, { ...options, logger: options.errors.logger });
  }

  start(): Promise<void> {
    return this.operations.start();
  }

  /** Returns false, having done nothing, for a request that is not for this gateway. */
  handle(request: IncomingMessage, response: ServerResponse): boolean {
    const { path, origins, examples, errors } = this.options;
    const { pathname, search } = splitUrl(request.url);
    if (!pathname.startsWith(path)) return false;
    if (isForeign(origins, request)) {
      refuse(
        this.operations,
        response,
        forbidden('In development, only pages and host names of this machine are served.'),
      );
    } else if (pathname !== path || wantsPage(request)) {
      return servePlayground(path, examples, pathname.slice(path.length), response);
    } else if (!answerCors(origins, request, response)) {
      serveHttp(this.operations, this.options, request, response, search).catch((error: unknown) => {
        errors.logger.error({ err: error }, 'A request could not be answered');
        response.destroy();
      });
    }
    return true;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): boolean {
    if (splitUrl(request.url).pathname !== this.options.path) return false;
    if (isForeign(this.options.origins, request)) refuseUpgrade(stream, 403);
    else this.sockets.upgrade(request, stream, head);
    return true;
  }

  closeSockets(): void {
    this.sockets.close();
  }

  /** Call it once no request is left. */
  stop(): Promise<void> {
    return this.operations.stop();
  }
}
