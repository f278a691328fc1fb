import { badInput, throttled, TidemarkError } from '../errors.js';
import { streamName } from '../model/names.js';
import type { AnyReadModel } from '../model/read-model.js';
import { decodeToken, encodeToken, notAToken, type ConsistencyToken } from '../consistency/consistency-token.js';
import type { LiveRows } from './live-rows.js';
import { MAX_WAITING_READS } from './token-waits.js';
import { waitForToken } from './wait-for-token.js';

export const DEFAULT_WAIT_MS = 5000;
export const MAX_WAIT_MS = 30_000;
export const MAX_TOKENS = 100;

/** What a request asks of its reads. */
export interface Demands {
  /** Who is asking. Each caller may have only a share of the reads that wait. */
  readonly caller: string;
  readonly after: readonly ConsistencyToken[];
  /** How long to wait. If the caller sets this, running out of time is not an error. */
  readonly waitMs: number | undefined;
}

/** Reads `Tidemark-After` and `Tidemark-Wait`, each as a header's text or as a value from `extensions`. */
export function parseDemands(caller: string, after: unknown, wait: unknown): Demands {
  if (after == null && wait == null) return { caller, after: [], waitMs: undefined };
  const texts = after == null ? [] : [after].flat();
  if (!texts.every((text) => typeof text === 'string')) throw notAToken();
  const tokens = texts.flatMap((text) => text.split(/[\s,]+/)).filter(Boolean);
  if (tokens.length > MAX_TOKENS) {
    throw new TidemarkError('TOO_LARGE', `The limit is ${MAX_TOKENS} tokens a request; this one has ${tokens.length}.`);
  }
  const waitMs = typeof wait === 'string' && /^\d+$/.test(wait) ? Number(wait) : (wait ?? undefined);
  if (waitMs !== undefined && !(typeof waitMs === 'number' && waitMs >= 0 && waitMs <= MAX_WAIT_MS)) {
    throw badInput('Tidemark-Wait', `expected milliseconds, from 0 to ${MAX_WAIT_MS}`);
  }
  return { caller, after: tokens.map(decodeToken), waitMs };
}

export function staleRead(model: AnyReadModel): TidemarkError {
  return new TidemarkError('STALE_READ', `The projection ${model.name} has not yet applied your write.`);
}

/**
 * Whether a projection has reached all of a request's consistency tokens, lacks one that the client presented, or lacks
 * one of the request's own commands.
 */
export type Standing = 'caught-up' | 'behind' | 'behind-own-write';

/**
 * Read-your-writes for one request. Its reads wait for the consistency tokens that it presents, and for the commands
 * that it has sent itself.
 */
export class Consistency {
  /** Set once a presented consistency token was not reached within the default wait. */
  staleRead: TidemarkError | undefined;
  private readonly own: string[] = [];
  private waits: Map<string, Promise<Standing>> | undefined;
  private deadline: number | undefined;
  private ranOut = false;

  constructor(
    private readonly rows: LiveRows,
    private readonly demands: Demands,
  ) {}

  get hasWritten(): boolean {
    return this.own.length > 0;
  }

  /** Each command gives the reads after it a new deadline, unless the request has already run out of time once. */
  addOwnWrite(token: string): void {
    this.own.push(token);
    this.waits = undefined;
    if (!this.ranOut) this.deadline = undefined;
  }

  reach(model: AnyReadModel): Promise<Standing> | Standing {
    if (this.demands.after.length + this.own.length === 0) return 'caught-up';
    this.waits ??= new Map();
    const wait = this.waits.get(model.name) ?? this.wait(model);
    this.waits.set(model.name, wait);
    return wait;
  }

  /**
   * The consistency tokens, presented or issued in this request, that some projection may not have reached yet. Only
   * the newest of each stream is kept.
   */
  unsettled(): string[] {
    const { rows } = this;
    const tokens = [...this.demands.after, ...this.own.map(decodeToken)].sort(
      (a, b) => a.epoch - b.epoch || a.version - b.version,
    );
    const newest = new Map(tokens.map((token) => [streamName(token.aggregate, token.streamId), token]));
    const lacks = (model: AnyReadModel, token: ConsistencyToken): boolean =>
      model.follows.includes(token.aggregate) &&
      token.epoch >= rows.generationOf(model).epoch &&
      !rows.waits.coverOf(token)(rows.progress(model));
    return [...newest.values()].filter((token) => rows.models.some((model) => lacks(model, token))).map(encodeToken);
  }

  private async wait(model: AnyReadModel): Promise<Standing> {
    const { rows } = this;
    const { caller, after, waitMs } = this.demands;
    const hasRoom = rows.waits.places.take(caller);
    const deadline = (): number => (hasRoom ? (this.deadline ??= performance.now() + (waitMs ?? DEFAULT_WAIT_MS)) : 0);
    const reached = async (tokens: readonly ConsistencyToken[]): Promise<boolean> => {
      const concerned = tokens.filter(({ aggregate }) => rows.follows(model).includes(aggregate));
      return (await Promise.all(concerned.map((token) => waitForToken(rows, model, token, deadline())))).every(Boolean);
    };
    const [presented, own] = await Promise.all([reached(after), reached(this.own.map(decodeToken))]).finally(
      () => hasRoom && rows.waits.places.giveBack(caller),
    );
    if (presented && own) return 'caught-up';
    this.ranOut = true;
    // An error would make a stored command look failed, so a request that has written gets none.
    if (waitMs === undefined && !this.hasWritten) {
      this.staleRead ??= hasRoom
        ? staleRead(model)
        : throttled(`The limit is ${MAX_WAITING_READS} reads that wait for a write, of which each caller has a share.`);
    }
    return own ? 'behind' : 'behind-own-write';
  }
}
