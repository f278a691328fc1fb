import { SignJWT } from 'jose';
import { request } from 'undici';
import type { Freshness, Request } from '../check/history.js';
import type { Child } from '../cluster/child.js';
import type { Random } from '../random.js';

const HUNG_AFTER_MS = 60_000;

export interface Reply extends Request {
  readonly data?: any;
  readonly freshness?: Freshness;
}

export function freshnessIn(extensions: any): Freshness | undefined {
  const given = extensions?.freshness;
  return given && { ...given, asOf: given.asOf === null ? null : Date.parse(given.asOf) };
}

/** One user's way to the gateways. */
export class Gateways {
  private constructor(
    private readonly all: readonly Child[],
    readonly authorization: string,
  ) {}

  /** The JWT outlives the run by far, since a gateway's clock may be an hour ahead. */
  static async as(sub: string, secret: string, all: readonly Child[]): Promise<Gateways> {
    const token = new SignJWT({ sub, roles: ['admin'] }).setProtectedHeader({ alg: 'HS256' }).setExpirationTime('1d');
    return new Gateways(all, `Bearer ${await token.sign(Buffer.from(secret))}`);
  }

  /** Like a load balancer, it passes over a gateway that is frozen. A dead one refuses the connection by itself. */
  addresses(): string[] {
    return this.all.filter(({ isFrozen }) => !isFrozen).map(({ port }) => `127.0.0.1:${port}/graphql`);
  }

  any(random: Random): string {
    return random.pick(this.addresses());
  }

  /** Never throws: what went wrong is part of the history. */
  async post(address: string, query: string, variables: object = {}, headers: object = {}): Promise<Reply> {
    const startedAt = Date.now();
    const signal = AbortSignal.timeout(HUNG_AFTER_MS);
    try {
      const { body } = await request(`http://${address}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization: this.authorization, ...headers },
        body: JSON.stringify({ query, variables }),
        signal,
      });
      const { data, errors, extensions } = (await body.json()) as any;
      const failure = errors && (errors[0].extensions?.code ?? 'an error with no code');
      return { startedAt, endedAt: Date.now(), failure, data, freshness: freshnessIn(extensions) };
    } catch (error: any) {
      if (error instanceof SyntaxError) return { startedAt, endedAt: Date.now(), failure: 'a body that is not JSON' };
      const failure = signal.aborted ? 'hung' : error.code === 'ECONNREFUSED' ? 'refused' : 'cut';
      return { startedAt, endedAt: Date.now(), failure };
    }
  }
}
