import type { mongo } from 'mongoose';
import { resumeTokenNow } from './changes.js';
import { Database } from './cluster.js';
import { isMongoFailure } from './failures.js';

/** A secondary that has not caught up by then is passed over for the primary. */
const SECONDARY_TIMEOUT_MS = 1000;
/** Reads then stay on the primary for this long, so that they do not pile up on a secondary that is stuck. */
const REST_MS = 2000;

/** It makes a secondary drop a read that this process has stopped waiting for. */
export function timeLimitOn({ readPreference }: Pick<mongo.Collection, 'readPreference'>): { maxTimeMS?: number } {
  return readPreference?.mode === 'secondaryPreferred' ? { maxTimeMS: SECONDARY_TIMEOUT_MS } : {};
}

/** Reads from secondaries without going back in time: a read never shows less than this process has already seen. */
export class SecondaryReads {
  readonly database: Database;
  private seen: mongo.Timestamp | undefined;
  private restUntil = 0;

  constructor(
    private readonly primary: Database,
    /** The time of the newest change that the process has seen by other means, such as the feed. */
    private readonly heard: () => mongo.Timestamp | undefined,
  ) {
    this.database = new Database(primary.cluster, primary.name, { readPreference: 'secondaryPreferred' });
  }

  /** From now on, reads show all that the primary shows now. */
  async catchUp(): Promise<void> {
    this.note((await resumeTokenNow(this.primary)).startAtOperationTime);
  }

  async read<Result>(
    onSecondary: (session: mongo.ClientSession) => Promise<Result>,
    onPrimary: () => Promise<Result>,
  ): Promise<Result> {
    if (performance.now() >= this.restUntil) {
      // A timer of our own, since the driver ignores its `timeoutMS`.
      let timer: NodeJS.Timeout | undefined;
      const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, SECONDARY_TIMEOUT_MS, undefined)));
      try {
        const answer = await Promise.race([this.ask(onSecondary), late]);
        if (answer) return answer.result;
      } catch (error) {
        if (!isMongoFailure(error)) throw error;
      } finally {
        clearTimeout(timer);
      }
      this.restUntil = performance.now() + REST_MS;
    }
    const result = await onPrimary();
    await this.catchUp();
    return result;
  }

  /** With the session, a secondary waits until it has reached what this process has seen. */
  private async ask<Result>(read: (session: mongo.ClientSession) => Promise<Result>): Promise<{ result: Result }> {
    const { client } = await this.database.native();
    return client.withSession({ causalConsistency: true }, async (session) => {
      this.note(this.heard());
      if (this.seen) session.advanceOperationTime(this.seen);
      const result = await read(session);
      this.note(session.operationTime);
      return { result };
    });
  }

  private note(time: mongo.Timestamp | undefined): void {
    if (time && !this.seen?.greaterThanOrEqual(time)) this.seen = time;
  }
}
