import type { Clock } from '../consistency/clock.js';
import { TidemarkError } from '../errors.js';
import { FORMAT } from '../consistency/format.js';
import { OpaqueState } from '../data/lend.js';
import { NewerEventError } from '../domain/read-event.js';
import { backoff, pause } from '../concurrency/retry.js';
import { isMongoFailure, wasNeverSent } from '../mongo/failures.js';
import type { LogDocument } from '../outbox/log-document.js';
import type { Log } from '../outbox/log.js';
import { passDocument, type Head, type Heads } from './heads.js';
import { EvolveFailure, plan, type Plan } from './plan.js';
import { answer, type Sent } from './receipt.js';
import type { LogRequest } from './request.js';
import type { RightOfWay } from './right-of-way.js';

/** A command that keeps losing races to other processes fails after this long. */
const CONTENTION_LIMIT_MS = 10_000;
/** No command waits longer for its answer, however the driver's timeouts add up. Its write may still land. */
const DEADLINE_MS = 12_000;

export interface Pending extends LogRequest {
  readonly since: number;
  readonly resolve: (sent: Sent) => void;
  readonly reject: (error: unknown) => void;
}

export function unavailable(cause: unknown): unknown {
  if (cause instanceof NewerEventError) {
    return new TidemarkError('UNAVAILABLE', 'Newer code has written to this stream. Try again.', {}, { cause });
  }
  if (!isMongoFailure(cause)) return cause;
  return new TidemarkError('UNAVAILABLE', 'The write database is out of reach. Try again.', {}, { cause });
}

function outcomeUnknown(cause: unknown): TidemarkError {
  const message = 'The command may or may not be stored. Send it again with the same command id.';
  return new TidemarkError('OUTCOME_UNKNOWN', message, {}, { cause });
}

/**
 * Carries out one stream's commands, one log document at a time, so nothing is ever appended behind an unconfirmed
 * document. Commands that arrive during a write go together into the next document, so a hot stream is not limited to
 * one command for each round trip.
 */
export class StreamWriter {
  /** Each with the timer of its deadline. */
  private readonly waiting = new Map<Pending, NodeJS.Timeout>();
  private hasClaimed = false;

  constructor(
    private readonly stream: string,
    private readonly log: Log,
    private readonly heads: Heads,
    private readonly rightOfWay: RightOfWay,
    private readonly clock: Clock,
  ) {}

  add(request: Pending): void {
    const giveUp = (): void => this.fail([request], outcomeUnknown(new Error('MongoDB did not answer in time.')));
    this.waiting.set(request, setTimeout(giveUp, DEADLINE_MS));
  }

  /** Answers every waiting command. `onIdle` is called in the same tick in which the last one leaves. */
  async drain(onIdle: () => void): Promise<void> {
    for (let setbacks = 0; this.waiting.size > 0;) {
      const requests = [...this.waiting.keys()];
      try {
        setbacks = (await this.turn(requests, setbacks > 0)) ? 0 : setbacks + 1;
        if (setbacks === 0) this.release();
        // Claims only make turns fairer, so a failure to read them is ignored. The next turn reports an outage.
        if (this.rightOfWay.isDue(this.stream, setbacks > 1)) {
          await this.rightOfWay.standBack(this.stream).catch(() => undefined);
        }
        if (setbacks > 2) await this.askForTurn(setbacks);
      } catch (error) {
        if (error instanceof EvolveFailure) this.fail([error.request as Pending], error.cause);
        else this.fail(requests, unavailable(error));
      }
    }
    this.release();
    onIdle();
  }

  /** Returns false if the state that it decided on was, or may have been, out of date. */
  private async turn(requests: Pending[], reload: boolean): Promise<boolean> {
    const { epoch } = await this.log.open();
    const commands = requests.map(({ command }) => command);
    const guess = reload ? undefined : this.heads.guess(this.stream, commands);
    const head = guess ?? (await this.heads.load(this.stream, commands));
    let decided: Plan<Pending>;
    try {
      decided = plan(head, requests, epoch, this.clock.now());
    } catch (error) {
      if (error instanceof OpaqueState) this.heads.noteOpaque(this.stream);
      if (guess || error instanceof OpaqueState) return false;
      throw error;
    }

    if (decided.commits.length === 0) {
      // A stale guess shows only when its write hits a unique index. With nothing to write, read the stream afresh.
      if (guess) return false;
    } else if (!(await this.append(head, decided, epoch))) {
      this.heads.noteLostRace(this.stream);
      // A true repeat may trip either index, so look all the ids up.
      await this.answerRepeats(requests);
      return false;
    }
    this.heads.keep(this.stream, head, epoch);
    await this.answerAll(decided);
    return true;
  }

  private async append(
    head: Head,
    { commits, outcomes, state, history }: Plan<Pending>,
    epoch: number,
  ): Promise<boolean> {
    const last = commits.reduce((version, { events }) => version + events.length, head.version);
    const { stream } = this;
    const document: LogDocument = {
      format: FORMAT,
      epoch,
      stream,
      first: head.version + 1,
      last,
      slot: head.slot,
      commits,
    };
    try {
      if (!(await this.log.append(document))) return false;
    } catch (error) {
      if (!wasNeverSent(error)) this.fail(outcomes.keys(), outcomeUnknown(error));
      throw error;
    }
    head.state = state;
    head.history = history;
    passDocument(head, document);
    return true;
  }

  private async answerAll({ outcomes }: Plan<Pending>): Promise<void> {
    const unwritten: Pending[] = [];
    for (const [request, outcome] of outcomes) {
      if (outcome.kind === 'failed' || !outcome.writes) unwritten.push(request);
      else this.settle(request, () => answer(request, outcome.stored, false, outcome.events));
    }
    // A repeat is often refused, or has nothing left to do, precisely because the original took effect. So look first.
    if (unwritten.length > 0) await this.answerRepeats(unwritten);
    for (const request of unwritten) {
      const outcome = outcomes.get(request)!;
      if (outcome.kind === 'failed') this.fail([request], outcome.error);
      else this.settle(request, () => answer(request, outcome.stored, false, outcome.events));
    }
  }

  private async answerRepeats(requests: readonly Pending[]): Promise<void> {
    const found = await Promise.all(requests.map(({ key }) => this.log.findCommit({ stream: this.stream, key })));
    requests.forEach((request, index) => {
      const stored = found[index];
      if (stored) this.settle(request, () => answer(request, stored, true));
    });
  }

  private async askForTurn(setbacks: number): Promise<void> {
    this.hasClaimed = true;
    await this.rightOfWay.claim(this.stream).catch(() => undefined);
    const late = [...this.waiting.keys()].filter(({ since }) => performance.now() - since > CONTENTION_LIMIT_MS);
    this.fail(late, new TidemarkError('UNAVAILABLE', 'Other writers keep this stream too busy. Try again.'));
    await pause(backoff(setbacks - 3, 1, 10));
  }

  private release(): void {
    if (this.hasClaimed) this.rightOfWay.release(this.stream).catch(() => undefined);
    this.hasClaimed = false;
  }

  private settle(request: Pending, result: () => Sent): void {
    if (!this.remove(request)) return;
    try {
      request.resolve(result());
    } catch (error) {
      request.reject(unavailable(error));
    }
  }

  private fail(requests: Iterable<Pending>, error: unknown): void {
    for (const request of requests) if (this.remove(request)) request.reject(error);
  }

  private remove(request: Pending): boolean {
    clearTimeout(this.waiting.get(request));
    return this.waiting.delete(request);
  }
}
