import { randomUUID } from 'node:crypto';
import type { mongo } from 'mongoose';
import { pause } from '../model/retry.js';
import type { Database } from '../mongo/cluster.js';

const POLL_MS = 5;
/** A claim that has held a writer up for this long is taken to be that of a process which has died. */
const LONGEST_WAIT_MS = 500;

interface Claim {
  /** The stream. */
  _id: string;
  holder: string;
}

/**
 * Lets processes take turns on a stream. The one that wrote last knows the stream's state, while any other must read it
 * first and so loses every race. A loser therefore leaves a claim, and a busy writer stands back for it. This is only
 * about fairness: the log's unique index decides who extends the stream.
 */
export class RightOfWay {
  private readonly holder = randomUUID();
  private readonly claims: () => Promise<mongo.Collection<Claim>>;

  constructor(database: Database) {
    this.claims = database.collection('claims');
  }

  /** It has no effect while another process has a claim. */
  async claim(_id: string): Promise<void> {
    await (await this.claims()).updateOne({ _id }, { $setOnInsert: { holder: this.holder } }, { upsert: true });
  }

  async release(_id: string): Promise<void> {
    await (await this.claims()).deleteOne({ _id, holder: this.holder });
  }

  /** Waits until the process that now has a claim, if any, has had its turn. */
  async standBack(_id: string): Promise<void> {
    const claims = await this.claims();
    const claim = await claims.findOne({ _id, holder: { $ne: this.holder } });
    if (!claim) return;
    for (const deadline = Date.now() + LONGEST_WAIT_MS; Date.now() < deadline;) {
      await pause(POLL_MS);
      if (!(await claims.findOne(claim))) return;
    }
    await claims.deleteOne(claim);
  }
}
