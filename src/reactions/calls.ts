import { bulkhead, circuitBreaker, ConsecutiveBreaker, handleWhen, timeout, TimeoutStrategy } from 'cockatiel';
import mongoose, { type mongo } from 'mongoose';
import { messageOf, TidemarkError } from '../errors.js';
import { FinalError, type Call, type Provider } from '../model/provider.js';
import { batched } from '../mongo/batcher.js';
import type { Database } from '../mongo/cluster.js';
import { duplicatesIn } from '../mongo/failures.js';

const MAX_CONCURRENT_CALLS = 256;
const FAILURES_TO_OPEN = 20;
const HALF_OPEN_AFTER_MS = 2000;
/** Well beyond Kafka's retention, and beyond the day or so for which providers remember a key. */
const OUTCOME_KEPT_SECONDS = 90 * 24 * 60 * 60;

export type ProviderClient = (key: string, call: Call<unknown>) => Promise<unknown>;

/** Makes one provider's calls, with its timeout and circuit breaker. An outage comes out as a retryable error. */
export function providerClient(provider: Provider, url: string): ProviderClient {
  const limit = bulkhead(MAX_CONCURRENT_CALLS, Infinity);
  const isOutage = handleWhen((error) => !(error instanceof FinalError));
  const breaker = circuitBreaker(isOutage, {
    breaker: new ConsecutiveBreaker(FAILURES_TO_OPEN),
    halfOpenAfter: HALF_OPEN_AFTER_MS,
  });
  const deadline = timeout(provider.timeoutMs, { strategy: TimeoutStrategy.Aggressive, abortOnReturn: false });
  // Not cockatiel's `wrap`, with which every call listens to one shared signal, and Node warns of a leak.
  return (key, call) =>
    limit
      .execute(() => breaker.execute(() => deadline.execute(({ signal }) => call({ url, key, signal }))))
      .catch(asOutageOf(provider));
}

export function asOutageOf({ name }: Provider): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof FinalError) throw cause;
    throw new TidemarkError('UNAVAILABLE', `The provider ${name} gave no answer: ${messageOf(cause)}`, {}, { cause });
  };
}

interface Outcome {
  _id: string;
  /** JSON of `{ result }`. */
  answer: string;
  at: Date;
}

const schema = new mongoose.Schema({ _id: String, answer: String, at: Date }).index(
  { at: 1 },
  { expireAfterSeconds: OUTCOME_KEPT_SECONDS },
);

/** The answers that providers gave, so that a handler which runs again gets them again, with no second request. */
export class CallOutcomes {
  private readonly outcomes: () => Promise<mongo.Collection<Outcome>>;

  private readonly find = batched(async (ids: string[]) => {
    const found = await (await this.outcomes()).find({ _id: { $in: ids } }, { batchSize: ids.length + 1 }).toArray();
    const answers = new Map(found.map(({ _id, answer }) => [_id, answer]));
    return ids.map((id) => answers.get(id));
  });

  private readonly insert = batched(async (outcomes: Outcome[]) => {
    const taken = await (
      await this.outcomes()
    )
      .insertMany(outcomes, { ordered: false })
      .then(() => new Set<number>(), duplicatesIn);
    return outcomes.map((_, index) => !taken.has(index));
  });

  constructor(database: Database) {
    this.outcomes = database.collection('calls', schema);
  }

  /** If two processes make the call at once, both go on with the answer that was stored first. */
  async once(_id: string, call: () => Promise<unknown>): Promise<unknown> {
    let answer = await this.find(_id).catch(databaseIsAway);
    if (answer === undefined) {
      answer = JSON.stringify({ result: await call() });
      const first = await this.insert({ _id, answer, at: new Date() }).catch(databaseIsAway);
      if (!first) return this.once(_id, call);
    }
    return (JSON.parse(answer) as { result: unknown }).result;
  }
}

function databaseIsAway(cause: unknown): never {
  throw new TidemarkError('UNAVAILABLE', 'The write database is out of reach.', {}, { cause });
}
