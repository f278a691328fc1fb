import { ApolloLink, type ApolloClient } from '@apollo/client';
import { Observable, type Subscription } from 'rxjs';
import { delayBefore, isRetryableFailure, isRetryableResult } from './retry.js';

/**
 * The most consistency tokens that a gateway accepts. Beyond it the oldest are dropped, as the likeliest to be applied.
 */
const MAX_TOKENS = 100;
/** So that a steady run of writes cannot keep a query from ever being answered. */
const MAX_REREADS = 2;

export interface Freshness {
  readonly lastAppliedVersion: number | null;
  readonly asOf: string | null;
  /** How stale the response was when it was sent. */
  readonly lagMs: number | null;
  /** False if the response lacks one of this user's own writes. */
  readonly caughtUp: boolean;
  readonly parked: number;
}

export interface TidemarkLinkOptions {
  /** How long a read waits for the user's writes before it settles for older data. 2000 if omitted. */
  readonly waitMs?: number;
  /** How often a mutation is sent in all. 8 if omitted, which spans about 15 seconds. */
  readonly attempts?: number;
}

interface Extensions {
  readonly lastAppliedVersion?: number | null;
  readonly freshness?: Omit<Freshness, 'lastAppliedVersion'>;
  readonly tokens?: readonly string[];
}

/** `crypto.randomUUID` is missing on pages that are not served over HTTPS. */
function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/**
 * Gives an Apollo Client read-your-writes: it collects the consistency tokens of the user's mutations and presents them
 * with later operations. It also retries mutations, under one idempotency key. Put it before the link that sends.
 */
export class TidemarkLink extends ApolloLink {
  private readonly tokens = new Set<string>();
  private readonly seen = new Map<string | undefined, Freshness>();
  private readonly listeners = new Set<() => void>();
  private readonly clients = new Set<ApolloClient>();
  /** Ends an operation that is under way. */
  private readonly underWay = new Set<() => void>();
  private user: string | null | undefined;
  private writes = 0;

  constructor(private readonly options: TidemarkLinkOptions = {}) {
    super();
  }

  /** That of the newest response, or of the newest to the operation with this name. */
  freshness(operationName?: string): Freshness | undefined {
    return this.seen.get(operationName);
  }

  /** Returns the function that stops listening. */
  readonly onFreshness = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  /**
   * Call it on signing in and out. For another user it forgets the consistency tokens and freshness, empties the cache,
   * and ends all operations, so that none is sent again under the wrong name. Clearing or resetting the client's store
   * does the same.
   */
  async setUser(user: string | null): Promise<void> {
    if (user === this.user) return;
    this.user = user;
    this.forget();
    await Promise.all([...this.clients].map((client) => client.clearStore()));
  }

  override request(
    operation: ApolloLink.Operation,
    forward: ApolloLink.ForwardFunction,
  ): Observable<ApolloLink.Result> {
    const { attempts = 8 } = this.options;
    const kind: string = operation.operationType;
    this.attach(operation.client);
    if (kind === 'mutation') this.giveKey(operation);
    const mayRepeat = (attempt: number): boolean =>
      kind === 'subscription' || (kind === 'mutation' && attempt + 1 < attempts);

    return new Observable((observer) => {
      let [attempt, isOver] = [0, false];
      let current: Subscription | undefined;
      let timer: ReturnType<typeof setTimeout> | undefined;
      const end = (): void =>
        kind === 'subscription' ? observer.complete() : observer.error(new Error('The user has changed.'));

      const send = (): void => {
        const presented = kind === 'subscription' ? [] : this.present(operation);
        const { writes } = this;
        let failed: ApolloLink.Result | undefined;
        let mustReread = false;
        const again = (response: Response | undefined): void => {
          if (!isOver) timer = setTimeout(send, delayBefore(attempt++, response, failed));
        };
        current = forward(operation).subscribe({
          next: (result) => {
            // Apollo Client deduplicates a refetch into an identical query in flight, even one sent before the write.
            // So a query that a mutation has overtaken is sent again.
            const isOvertaken = kind === 'query' && writes !== this.writes;
            mustReread = isOvertaken && attempt++ < MAX_REREADS;
            if (mustReread) return;
            if (kind === 'mutation') this.writes++;
            this.note(operation, presented, result, isOvertaken);
            failed = mayRepeat(attempt) && isRetryableResult(result) ? result : undefined;
            if (failed) return;
            if (kind === 'subscription') attempt = 0;
            observer.next(result);
          },
          error: (error: { response?: Response }) =>
            mayRepeat(attempt) && isRetryableFailure(error) ? again(error.response) : observer.error(error),
          complete: () => {
            if (mustReread) send();
            else if (failed) again(operation.getContext().response as Response | undefined);
            else observer.complete();
          },
        });
      };
      this.underWay.add(end);
      send();
      return () => {
        isOver = true;
        this.underWay.delete(end);
        clearTimeout(timer);
        current?.unsubscribe();
      };
    });
  }

  private attach(client: ApolloClient): void {
    if (this.clients.has(client)) return;
    this.clients.add(client);
    const forget = (): Promise<void> => Promise.resolve(this.forget());
    client.onClearStore(forget);
    client.onResetStore(forget);
  }

  private forget(): void {
    this.tokens.clear();
    this.seen.clear();
    for (const end of [...this.underWay]) end();
    for (const listener of this.listeners) listener();
  }

  private giveKey(operation: ApolloLink.Operation): void {
    const headers = (operation.getContext().headers ?? {}) as Record<string, string>;
    const [, given] = Object.entries(headers).find(([name]) => name.toLowerCase() === 'idempotency-key') ?? [];
    const key = given ?? randomKey();
    if (!given) operation.setContext({ headers: { ...headers, 'idempotency-key': key } });
    operation.extensions = { ...operation.extensions, idempotencyKey: key };
  }

  private present(operation: ApolloLink.Operation): string[] {
    const after = [...this.tokens];
    operation.extensions = { ...operation.extensions, after, wait: this.options.waitMs ?? 2000, tokens: true };
    const http = operation.getContext().http as object | undefined;
    operation.setContext({ http: { ...http, includeExtensions: true } });
    return after;
  }

  /**
   * Records a response's freshness and consistency tokens. The gateway sends back those that are still worth
   * presenting: the new ones, and those that some projection has not reached.
   */
  private note(
    { operationName }: ApolloLink.Operation,
    presented: readonly string[],
    result: ApolloLink.Result,
    isOvertaken: boolean,
  ): void {
    const { tokens, freshness, lastAppliedVersion = null } = (result.extensions ?? {}) as Extensions;
    if (tokens) {
      for (const token of presented) if (!tokens.includes(token)) this.tokens.delete(token);
      for (const token of tokens) if (!presented.includes(token)) this.tokens.add(token);
      for (const token of [...this.tokens].slice(0, -MAX_TOKENS)) this.tokens.delete(token);
    }
    if (!freshness) return;
    const seen = { ...freshness, caughtUp: freshness.caughtUp && !isOvertaken, lastAppliedVersion };
    this.seen.set(undefined, seen).set(operationName, seen);
    for (const listener of this.listeners) listener();
  }
}
