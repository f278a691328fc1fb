import type { IncomingMessage } from 'node:http';
import { LRUCache } from 'lru-cache';
import type { Actor } from '../model/actor.js';
import { busyMeter } from '../model/busy.js';
import { throttled } from '../model/errors.js';
import { Capacity } from './capacity.js';

/** A caller may use this many seconds' allowance at once. */
const BURST_SECONDS = 10;
const MAX_CALLERS = 100_000;
const MAX_BYTES_UNDER_WAY = 256 * 1024 * 1024;
const MAX_SUBSCRIPTIONS_PER_CALLER = 10_000;

export interface AdmissionLimits {
  /** Operations a second for each caller; 0 for no limit. */
  readonly perCaller: number;
  /** Operations that are under way at once. */
  readonly requests: number;
  readonly subscriptions: number;
}

/** Decides which operations a process takes on. Turning one away costs far less than running it. */
export class Admission {
  requests = 0;
  subscriptions = 0;
  private bytes = 0;
  private readonly subscriptionsOf = new Map<string, number>();
  /** For each caller, the time at which their allowance is whole again. */
  private readonly wholeAt = new LRUCache<string, number>({ max: MAX_CALLERS });
  private readonly capacity = new Capacity(busyMeter());

  constructor(
    private readonly limits: AdmissionLimits,
    /** How many of the operations under way are only waiting, which takes no CPU. */
    private readonly waiting: () => number = () => 0,
  ) {}

  /** Whose share of each limit a request takes. A caller with no token goes by their address. */
  callerOf({ actor, request }: { actor: Actor; request: IncomingMessage }): string {
    return actor.sub === null ? `at ${request.socket.remoteAddress}` : `sub ${actor.sub}`;
  }

  /** Throws `THROTTLED`, or returns the function to call when the operation has been answered. */
  admit(caller: string, bytes: number): () => void {
    const now = performance.now();
    const isFull = this.requests >= this.limits.requests || this.bytes + bytes > MAX_BYTES_UNDER_WAY;
    if (isFull || !this.capacity.hasRoomBeside(this.requests - this.waiting(), now)) {
      throw throttled('The gateway is at its capacity.');
    }
    this.charge(caller, now);
    this.requests++;
    this.bytes += bytes;
    return () => {
      this.capacity.noteAnswer();
      this.requests--;
      this.bytes -= bytes;
    };
  }

  /** Throws `THROTTLED`, or returns the function to call, once or more, when the subscription has ended. */
  subscribe(caller: string): () => void {
    const own = this.subscriptionsOf.get(caller) ?? 0;
    if (this.subscriptions >= this.limits.subscriptions)
      throw throttled(`The limit is ${this.limits.subscriptions} subscriptions a gateway.`);
    if (own >= MAX_SUBSCRIPTIONS_PER_CALLER)
      throw throttled(`The limit is ${MAX_SUBSCRIPTIONS_PER_CALLER} subscriptions a caller.`);
    this.subscriptions++;
    this.subscriptionsOf.set(caller, own + 1);
    let ended = false;
    return () => {
      if (ended) return;
      ended = true;
      this.subscriptions--;
      const left = this.subscriptionsOf.get(caller)! - 1;
      if (left > 0) this.subscriptionsOf.set(caller, left);
      else this.subscriptionsOf.delete(caller);
    };
  }

  private charge(caller: string, now: number): void {
    const { perCaller } = this.limits;
    if (perCaller === 0) return;
    const wholeAt = Math.max(now, this.wholeAt.get(caller) ?? 0) + 1000 / perCaller;
    const excess = wholeAt - now - BURST_SECONDS * 1000;
    if (excess > 0) throw throttled(`The limit is ${perCaller} operations a second for each caller.`, excess);
    this.wholeAt.set(caller, wholeAt);
  }
}
