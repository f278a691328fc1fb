import { randomUUID } from 'node:crypto';
import type { mongo } from 'mongoose';
import { pause, runTogether } from '../concurrency/retry.js';
import type { Database } from './cluster.js';

export const LEASES = 'leases';

/** A holder that has been silent for this long, by MongoDB's clock, is replaced. */
const LEASE_MS = 5000;
const RENEW_MS = 1500;
const STANDBY_POLL_MS = 500;

interface LeaseDocument {
  _id: string;
  holder: string | null;
  renewedAt: Date;
}

export interface Held<State> {
  /** What earlier holders saved. */
  readonly state: Partial<State>;
  /** Aborts when the lease is lost or the process stops. */
  readonly signal: AbortSignal;
  /** Saves fields for later holders. It throws if the lease has passed to another, as it may during a long pause. */
  save(fields: Partial<State>): Promise<void>;
}

/** Work that one process does at a time, with the state that it hands on to the next. */
export class Lease<State extends object> {
  private readonly leases: () => Promise<mongo.Collection<LeaseDocument>>;

  constructor(
    database: Database,
    private readonly name: string,
  ) {
    this.leases = database.collection(LEASES);
  }

  async read(): Promise<Partial<State> & { renewedAt?: Date }> {
    return ((await (await this.leases()).findOne({ _id: this.name })) ?? {}) as Partial<State>;
  }

  /** Does the work under the lease and returns true, or returns false at once if another holds it. */
  async hold(signal: AbortSignal, work: (held: Held<State>) => Promise<void>): Promise<boolean> {
    const leases = await this.leases();
    const mine = { _id: this.name, holder: randomUUID() };
    const state = await this.acquire(leases, mine.holder);
    if (!state) return false;

    let renewed = performance.now();
    const save = async (fields: Partial<State>): Promise<void> => {
      renewed = performance.now();
      const { matchedCount } = await leases.updateOne(mine, { $set: fields, $currentDate: { renewedAt: true } });
      if (matchedCount === 0) throw new Error(`The lease "${this.name}" has passed to another process.`);
    };
    const renew = async (scope: AbortSignal): Promise<void> => {
      for (await pause(RENEW_MS, scope); !scope.aborted; await pause(RENEW_MS / 3, scope)) {
        if (performance.now() - renewed >= RENEW_MS) await save({});
      }
    };
    try {
      await runTogether(signal, [(scope) => work({ state, signal: scope, save }), renew]);
    } finally {
      // If this fails, the lease runs out by itself.
      await leases.updateOne(mine, { $set: { holder: null } }).catch(() => undefined);
    }
    return true;
  }

  /** Stands by while another holds the lease, then does the work under it. It returns early if the signal aborts. */
  async holdWhenFree(signal: AbortSignal, work: (held: Held<State>) => Promise<void>): Promise<void> {
    while (!signal.aborted && !(await this.hold(signal, work))) await pause(STANDBY_POLL_MS, signal);
  }

  async remove(): Promise<void> {
    await (await this.leases()).deleteOne({ _id: this.name });
  }

  private async acquire(leases: mongo.Collection<LeaseDocument>, holder: string): Promise<Partial<State> | null> {
    await leases.updateOne({ _id: this.name }, { $setOnInsert: { holder: null } }, { upsert: true });
    // A renewal far in the future has expired too: its holder may have died while MongoDB's clock was ahead.
    const expired = { $expr: { $gt: [{ $abs: { $subtract: ['$$NOW', '$renewedAt'] } }, LEASE_MS] } };
    return (await leases.findOneAndUpdate(
      { _id: this.name, $or: [{ holder: null }, expired] },
      { $set: { holder }, $currentDate: { renewedAt: true } },
    )) as Partial<State> | null;
  }
}
