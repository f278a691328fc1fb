import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf } from '../errors.js';
import type { Module } from '../model/module.js';
import type { Provider, StandInRoutes } from '../model/provider.js';

/**
 * - `decline`: its routes are told to decline.
 * - `fail`: it answers 503 and does nothing.
 * - `hang`: it holds requests until the mode changes, and then carries them out, even if their callers have gone.
 * - `lose-reply`: it carries a new request out and drops the connection. A repeat gets the answer.
 */
const modes = z.enum(['normal', 'decline', 'fail', 'hang', 'lose-reply']);
export type StandInMode = z.infer<typeof modes>;

/** A request that took effect. There is one for each idempotency key. */
export interface LedgerEntry {
  readonly path: string;
  readonly key: string;
  readonly request: unknown;
  readonly answer: object;
}

function reply(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** A provider for development and tests, over real HTTP on loopback. `GET /ledger` and `PUT /mode` also steer it. */
export class StandIn {
  readonly ledger: LedgerEntry[] = [];
  /** Every request to a route, repeats included. */
  requests = 0;
  /** Each is called when a request begins to hang. */
  readonly onHang = new Set<() => void>();
  private mode: StandInMode | ((request: { path: string; key: string }) => StandInMode) = 'normal';
  private readonly answers = new Map<string, object>();
  private readonly attempts = new Map<string, number>();
  private held: (() => void)[] = [];
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch((error: unknown) => reply(response, 400, { error: messageOf(error) }));
  });

  constructor(private readonly routes: StandInRoutes) {}

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async listen(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  /** A function chooses the mode for each request. */
  setMode(mode: StandIn['mode']): void {
    this.mode = mode;
    for (const release of this.held.splice(0)) release();
  }

  async close(): Promise<void> {
    if (!this.server.listening) return;
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url: path = '' } = request;
    if (method === 'GET' && path === '/ledger') return reply(response, 200, this.ledger);
    if (method === 'PUT' && path === '/mode') {
      this.setMode(modes.parse(await json(request)));
      return reply(response, 200, this.mode);
    }
    const key = request.headers['idempotency-key'];
    if (method !== 'POST' || !Object.hasOwn(this.routes, path))
      return reply(response, 404, { error: 'No such route.' });
    if (typeof key !== 'string') return reply(response, 400, { error: 'Send an Idempotency-Key.' });
    const body = await json(request);
    this.requests++;

    const modeNow = (): StandInMode => (typeof this.mode === 'function' ? this.mode({ path, key }) : this.mode);
    let mode = modeNow();
    for (; mode === 'hang'; mode = modeNow()) {
      for (const listener of this.onHang) listener();
      await new Promise<void>((release) => this.held.push(release));
    }
    const isRepeat = this.answers.has(path + key);
    const answer = mode === 'fail' ? undefined : this.carryOut(path, key, body, mode === 'decline');
    if (!answer) reply(response, 503, { error: 'Try again.' });
    else if (mode === 'lose-reply' && !isRepeat) response.destroy();
    else reply(response, 200, answer);
  }

  private carryOut(path: string, key: string, request: unknown, declining: boolean): object | undefined {
    const known = this.answers.get(path + key);
    if (known) return known;
    const attempt = (this.attempts.get(path + key) ?? 0) + 1;
    this.attempts.set(path + key, attempt);
    const answer = this.routes[path]!(request as never, { key, attempt, declining });
    if (!answer) return undefined;
    this.answers.set(path + key, answer);
    this.ledger.push({ path, key, request, answer });
    return answer;
  }
}

export interface StandIns {
  /** The providers' address settings. */
  readonly settings: Record<string, string>;
  readonly all: ReadonlyMap<string, StandIn>;
  of(provider: Provider): StandIn;
  close(): Promise<void>;
}

/** Starts the stand-ins of those providers whose address is not set. */
export async function startStandIns(
  modules: readonly Module[],
  env: Readonly<Record<string, string | undefined>>,
): Promise<StandIns> {
  const all = new Map<string, StandIn>();
  const settings: Record<string, string> = {};
  for (const { name, address, standIn } of modules.flatMap(({ providers }) => providers)) {
    if (!standIn || env[address.name] || all.has(name)) continue;
    all.set(name, await new StandIn(standIn).listen());
    settings[address.name] = all.get(name)!.url;
  }
  return {
    settings,
    all,
    of({ name }) {
      const standIn = all.get(name);
      if (!standIn) throw new Error(`No stand-in is running for the provider ${name}.`);
      return standIn;
    },
    close: async () => void (await Promise.all([...all.values()].map((standIn) => standIn.close()))),
  };
}
