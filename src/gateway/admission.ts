import type { IncomingMessage } from 'node:http';
import { LRUCache } from '../data/lru-cache.js';
import type { Actor } from '../model/actor.js';
import { busyMeter } from '../limits/busy.js';
import { throttled, type TidemarkError } from '../errors.js';
import { Holding, Shares } from '../limits/shares.js';
import { addressReader } from './addresses.js';
import { Capacity } from './capacity.js';

/** A caller may use this many seconds' allowance at once. */
const BURST_SECONDS = 10;
const MAX_CALLERS = 100_000;
const MAX_BYTES_UNDER_WAY = 256 * 1024 * 1024;
/** Room for the headers of one WebSocket or the message of one subscription, so that high limits can be reached. */
const USUAL_BYTES = 2048;
const MAX_SUBSCRIPTIONS_PER_CALLER = 10_000;

export interface AdmissionLimits {
  /** Operations a second for each caller; 0 for no limit. */
  readonly perCaller: number;
  /** Operations that are under way at once. */
  readonly requests: number;
  readonly subscriptions: number;
  /** Open WebSockets. */
  readonly sockets: number;
  /** The addresses and ranges whose `X-Forwarded-For` is trusted. */
  readonly trustedProxies: readonly string[];
}

export function atCapacity(): TidemarkError {
  return throttled('The gateway is at its capacity, of which each caller has a share.');
}

/** Decides which operations a process takes on. Turning one away costs far less than running it. */
export class Admission {
  private readonly places: Shares;
  private readonly bytes = new Shares(MAX_BYTES_UNDER_WAY);
  private readonly subscribed: Shares;
  private readonly sockets: Shares;
  /** Separate from `bytes`, since a socket can hold its bytes indefinitely. */
  private readonly socketBytes: Shares;
  private readonly addressOf: (request: IncomingMessage) => string;
  /** The rate limit's state: for each caller, the time at which their allowance will have refilled. */
  private readonly wholeAt = new LRUCache<string, number>({ max: MAX_CALLERS });

  constructor(
    private readonly limits: AdmissionLimits,
    /** How many of the operations under way are only waiting, which takes no CPU. */
    private readonly waiting: () => number = () => 0,
    private readonly capacity = new Capacity(busyMeter()),
  ) {
    this.places = new Shares(limits.requests);
    this.subscribed = new Shares(limits.subscriptions);
    this.sockets = new Shares(limits.sockets);
    this.socketBytes = new Shares(Math.max(MAX_BYTES_UNDER_WAY, (limits.sockets + limits.subscriptions) * USUAL_BYTES));
    this.addressOf = addressReader(limits.trustedProxies);
  }

  get requests(): number {
    return this.places.used;
  }

  get subscriptions(): number {
    return this.subscribed.used;
  }

  /** Whose share of each limit a request takes. A caller with no JWT is identified by their address. */
  callerOf({ actor, request }: { actor: Actor; request: IncomingMessage }): string {
    return actor.sub === null ? this.callerAt(request) : `sub ${actor.sub}`;
  }

  /** Throws `THROTTLED`, or returns the function to call when the operation has been answered. */
  admit(caller: string, bytes: number): () => void {
    const now = performance.now();
    const hasRoom = this.places.hasRoom(caller) && this.bytes.hasRoom(caller, bytes);
    if (!hasRoom || this.isShed(caller, now)) throw atCapacity();
    this.charge(caller, now);
    this.places.take(caller);
    if (bytes > 0) this.bytes.take(caller, bytes);
    return () => {
      this.capacity.noteAnswer();
      this.places.giveBack(caller);
      if (bytes > 0) this.bytes.giveBack(caller, bytes);
    };
  }

  /** For bytes that are counted as they come: of a body that is arriving, or of an answer that has yet to be read. */
  holdBytes(caller: string): Holding {
    return new Holding(this.bytes, caller);
  }

  /** For a WebSocket's slot and its bytes. They count against its address until it has authenticated. */
  holdSocket(request: IncomingMessage): { place: Holding; bytes: Holding } {
    const caller = this.callerAt(request);
    return { place: new Holding(this.sockets, caller), bytes: new Holding(this.socketBytes, caller) };
  }

  /** Throws `THROTTLED`, or returns the function to call, once or more, when the subscription has ended. */
  subscribe(caller: string): () => void {
    if (this.subscribed.heldBy(caller) >= MAX_SUBSCRIPTIONS_PER_CALLER)
      throw throttled(`The limit is ${MAX_SUBSCRIPTIONS_PER_CALLER} subscriptions a caller.`);
    const place = new Holding(this.subscribed, caller);
    if (place.take(1)) return () => place.end();
    throw throttled(
      `The limit is ${this.limits.subscriptions} subscriptions a gateway, of which each caller has a share.`,
    );
  }

  private callerAt(request: IncomingMessage): string {
    return `at ${this.addressOf(request)}`;
  }

  /**
   * Whether to shed this operation under overload. The bound is set only once the queue already exceeds it, so there is
   * no free room to share out. Instead, a caller may exceed it while holding at most half as much as the average
   * caller. So those who caused the queue are turned away, and a crowd of equal callers is held to the bound.
   */
  private isShed(caller: string, now: number): boolean {
    const { places } = this;
    if (this.capacity.hasRoomBeside(places.used - this.waiting(), now)) return false;
    return places.heldBy(caller) + 1 > places.used / places.callers / 2;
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
