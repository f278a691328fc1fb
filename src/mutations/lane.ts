import { TidemarkError } from '../errors.js';
import { ALIKE, distance, EXACT, SAME_NAME, type Attempt } from './match.js';
import { Queue } from './queue.js';
import type { Sent } from './receipt.js';
import { withOptions, type CommandRequest, type Part } from './request.js';
import type { Sender, Turns } from './sender.js';
import type { Series } from './series.js';
import { IdTaken, type Earlier } from './store.js';

/** A command that an earlier run stored, and the send of this run that it has been paired with, if any. */
interface Found {
  readonly earlier: Earlier;
  answered?: { readonly attempt: Attempt; readonly distance: number };
}

/** One try at pairing a send: the greatest `distance` that it accepts, and whether it is the last try. */
interface Round {
  readonly furthest: number;
  readonly isLast?: boolean;
}

const EARLY_ROUNDS: readonly Round[] = [{ furthest: EXACT }, { furthest: ALIKE }, { furthest: SAME_NAME }];
/** Runs once concurrent sends have all had their chance to claim a stored command. */
const LAST_ROUND: Round = { furthest: SAME_NAME, isLast: true };

const placeOf = ({ streamId, key }: Pick<Earlier, 'streamId' | 'key'>): string => key + streamId;

function withoutOne(names: readonly string[], name: string): string[] {
  const at = names.indexOf(name);
  return names.filter((_, index) => index !== at);
}

/**
 * The error for a repeat that leaves out a stored command and sends a new one. The new one may be meant to replace the
 * stored one or to follow it. Running it could do the work twice and replaying could lose it, so it is refused.
 */
function leftOut(request: CommandRequest, { part }: Earlier): TidemarkError {
  if (part?.command === undefined) return new IdTaken(request);
  const message =
    `The command id ${request.commandId} was already used for the command ${part.command}, and this repeat sends ` +
    `${request.command.name} without it. A repeat must send the same commands.`;
  return new TidemarkError('COMMAND_ID_REUSED', message, { field: 'commandId' });
}

/**
 * When a request is repeated, its resolver may send its commands in another order, or with other fetched values, and
 * each must still take effect only once. A lane pairs them with what is stored. It holds the commands of a series that
 * could be mistaken for each other: those on one stream, an aggregate's creates, or those whose stream ids were fetched
 * or generated.
 *
 * They are stored one at a time, under consecutively numbered ids. So a first run needs no lookup here, nor does a
 * repeat that sends the same commands in the same order. Any other repeat finds an id taken, reads what is stored, and
 * pairs its sends with that: closest match first, and never with a command of another name. A send that is left over is
 * carried out if every stored command has been claimed, and refused if not.
 */
export class Lane {
  private readonly own: Turns = { queue: new Queue() };
  private readonly found: Found[] = [];
  /** The sends that have no outcome yet, oldest first. */
  private readonly open = new Set<Attempt>();
  private readonly taken = new Set<string>();
  /** By stream, the lowest number that may be free. */
  private readonly next = new Map<string, number>();
  /**
   * Names of commands that were refused in an earlier run, which went on without them, and that this run has yet to
   * send.
   */
  private owed: readonly string[] = [];
  private readonly refused: string[] = [];
  /** A command whose outcome is unknown. Until it is sent again, no other command can know which number is free. */
  private unsure: { readonly fingerprint: string; readonly error: TidemarkError } | undefined;

  constructor(
    private readonly series: Series,
    private readonly sender: Sender,
    private readonly scope: Part['scope'],
  ) {}

  async send(attempt: Attempt): Promise<Sent> {
    this.open.add(attempt);
    for (const round of EARLY_ROUNDS) {
      const sent = await this.inTurn(attempt, round);
      if (sent) return sent;
      // A stored command may belong to a concurrent send that has not arrived yet.
      if (round.furthest === EXACT) await this.series.waitForSiblings();
    }
    return (await this.inTurn(attempt, LAST_ROUND))!;
  }

  private get partOf(): string | undefined {
    return this.series.options.request;
  }

  private inTurn(attempt: Attempt, round: Round): Promise<Sent | undefined> {
    const { request } = attempt;
    // Two concurrent runs of a request could generate different stream ids, which no unique index would catch. So they
    // take turns, and each first looks for what the other has stored.
    const isLoose = this.scope === 'loose';
    const turns = isLoose ? this.sender.turnsOf(`${request.command.aggregate.name}/${this.partOf}`) : this.own;
    return turns.queue.run(async () => {
      let isPutOff = false;
      try {
        if (this.unsure && this.unsure.fingerprint !== request.fingerprint) throw this.unsure.error;
        if (isLoose && turns.last !== this) await this.readAcrossStreams(request);
        turns.last = this;
        const sent = await this.settle(attempt, round);
        isPutOff = !sent;
        return sent;
      } finally {
        if (!isPutOff) this.open.delete(attempt);
      }
    });
  }

  /**
   * Replays or carries out the send. Returns undefined to put it off to the next round, because a stored command is
   * unclaimed or an older send must go first.
   */
  private async settle(attempt: Attempt, { furthest, isLast }: Round): Promise<Sent | undefined> {
    for (const { name } = attempt.request.command; ;) {
      const isOwed = this.owed.includes(name);
      const match = this.closest(attempt, isOwed ? EXACT : furthest);
      if (match) return this.replay(attempt, match);
      const unclaimed = isOwed ? undefined : this.found.find(({ answered }) => !answered);
      if (unclaimed && isLast) throw leftOut(attempt.request, unclaimed.earlier);
      const [oldest] = this.open;
      if (unclaimed || (!isLast && oldest !== attempt)) return undefined;
      try {
        return await this.carryOut(attempt);
      } catch (error) {
        if (!(error instanceof IdTaken) || !(await this.readOn(attempt.request))) throw error;
      }
    }
  }

  /**
   * The stored command that best matches the send. One that is already paired counts only if this send is closer to it.
   */
  private closest(attempt: Attempt, furthest: number): Found | undefined {
    let [best, least]: [Found | undefined, number] = [undefined, Infinity];
    for (const found of this.found) {
      const apart = distance(attempt, found.earlier, this.partOf);
      if (apart > furthest || apart >= (found.answered?.distance ?? Infinity)) continue;
      const rank = found.answered ? apart + 0.5 : apart;
      if (rank < least) [best, least] = [found, rank];
    }
    return best;
  }

  private async replay(attempt: Attempt, found: Found): Promise<Sent> {
    const mistaken = found.answered?.attempt;
    found.answered = { attempt, distance: distance(attempt, found.earlier, this.partOf) };
    // This stored command was wrongly paired with an earlier send, which therefore never took effect. Settle that send
    // now. If it is newly stored, the resolver holds the wrong result for it, so the run must fail and be repeated.
    if (mistaken && (await this.settle(mistaken, LAST_ROUND))?.receipt.replayed === false) {
      throw new TidemarkError('OUTCOME_UNKNOWN', 'The commands came in another order. Repeat it with the same id.');
    }
    return found.earlier.replay(attempt.request);
  }

  private async carryOut(attempt: Attempt): Promise<Sent> {
    const { request, likeness } = attempt;
    const { name } = request.command;
    const placed = this.firstFree(request);
    const owed = withoutOne(this.owed, name);
    const refused = [...owed, ...this.refused];
    const part: Part = {
      ...(this.partOf && { request: this.partOf, command: name }),
      ...(likeness !== request.fingerprint && { likeness }),
      ...(this.scope && { scope: this.scope }),
      ...(this.taken.size > 0 && { nth: this.taken.size }),
      ...(refused.length > 0 && { refused }),
    };
    try {
      const sent = await this.sender.store.carryOut({ ...placed, part });
      this.taken.add(placeOf(placed));
      [this.owed, this.unsure] = [owed, undefined];
      return sent;
    } catch (error) {
      const refusal = error instanceof TidemarkError ? error : undefined;
      if (refusal?.extensions.retryable) this.unsure = { fingerprint: request.fingerprint, error: refusal };
      if (refusal?.extensions.retryable || refusal instanceof IdTaken || refusal?.code === 'VERSION_CONFLICT')
        throw error;
      this.owed = owed;
      if (refusal && request.options.storeOutcome) this.taken.add(placeOf(placed));
      else this.refused.push(name);
      throw error;
    }
  }

  private firstFree(request: CommandRequest): CommandRequest {
    const stream = request.command.streamId ?? '';
    for (let nth = this.next.get(stream) ?? 0; ; nth++) {
      const placed = withOptions(request, this.series.options.idOf(request.command, nth));
      this.next.set(stream, nth);
      if (!this.taken.has(placeOf(placed)) && !this.series.isUsedByCreate(placed)) return placed;
    }
  }

  /**
   * Reads the commands stored under the next ids. False if there are none, or if a request with other arguments used
   * them.
   */
  private async readOn(request: CommandRequest): Promise<boolean> {
    for (let read = 0; ; read++) {
      const earlier = await this.sender.store.find(this.firstFree(request));
      if (!earlier) return read > 0;
      if (earlier.part && earlier.part.request !== this.partOf) return false;
      this.learn([earlier]);
    }
  }

  private async readAcrossStreams(request: CommandRequest): Promise<void> {
    const parts = await this.sender.store.findParts(request, this.partOf!);
    const { name } = request.command.aggregate;
    this.learn(parts.filter(({ aggregate, part }) => aggregate === name && part!.scope === 'loose'));
  }

  private learn(stored: Earlier[]): void {
    for (const earlier of stored.sort((a, b) => (a.part?.nth ?? 0) - (b.part?.nth ?? 0))) {
      if (this.taken.has(placeOf(earlier))) continue;
      this.taken.add(placeOf(earlier));
      this.found.push({ earlier });
      this.owed = this.refused.reduce(withoutOne, earlier.part?.refused ?? []);
    }
  }
}
