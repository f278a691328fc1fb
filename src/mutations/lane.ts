import { TidemarkError } from '../errors.js';
import { ALIKE, distance, EXACT, SAME_NAME, type Attempt } from './match.js';
import { Queue } from './queue.js';
import type { Sent } from './receipt.js';
import { withOptions, type CommandRequest, type Part } from './request.js';
import type { Sender, Turns } from './sender.js';
import type { Series } from './series.js';
import { IdTaken, type Earlier } from './store.js';

/** A stored command that this run has read, and the send that it has answered, if any. */
interface Found {
  readonly earlier: Earlier;
  answered?: { readonly attempt: Attempt; readonly distance: number };
}

/** How far a send may be from a stored command to be paired with it, and whether it gets no further round. */
interface Round {
  readonly furthest: number;
  readonly isLast?: boolean;
}

const EARLY_ROUNDS: readonly Round[] = [{ furthest: EXACT }, { furthest: ALIKE }, { furthest: SAME_NAME }];
/** It comes once the sends that run side by side have all had their chance to claim what is stored. */
const LAST_ROUND: Round = { furthest: SAME_NAME, isLast: true };

const placeOf = ({ streamId, key }: Pick<Earlier, 'streamId' | 'key'>): string => key + streamId;

function withoutOne(names: readonly string[], name: string): string[] {
  const at = names.indexOf(name);
  return names.filter((_, index) => index !== at);
}

/**
 * A repeat has left out a stored command and sends one that is not stored. That one may be meant to replace the stored
 * one or to follow it. Carrying it out could do the work twice, and replaying could lose it, so it is refused.
 */
function leftOut(request: CommandRequest, { part }: Earlier): TidemarkError {
  if (part?.command === undefined) return new IdTaken(request);
  const message =
    `The command id ${request.commandId} was already used for the command ${part.command}, and this repeat sends ` +
    `${request.command.name} without it. A repeat must send the same commands.`;
  return new TidemarkError('COMMAND_ID_REUSED', message, { field: 'commandId' });
}

/**
 * The commands of a series that could be taken for each other: those on one stream, an aggregate's creates, or those
 * whose streams were fetched or made up.
 *
 * They are stored one at a time, under ids numbered with no gap. A first run therefore reads nothing, and so does a
 * repeat that sends the same commands in the same order. Any other repeat finds an id taken, reads what is stored, and
 * pairs its sends with that, the closest first, and never with a command of another name. A send that is left
 * over is carried out if every stored command has been claimed, and refused if not.
 */
export class Lane {
  private readonly own: Turns = { queue: new Queue() };
  private readonly found: Found[] = [];
  /** The sends that have no outcome yet, oldest first. */
  private readonly open = new Set<Attempt>();
  private readonly taken = new Set<string>();
  /** By stream, the lowest number that may be free. */
  private readonly next = new Map<string, number>();
  /** Commands that an earlier run had refused and went on without, and that this run has yet to send. */
  private owed: readonly string[] = [];
  private readonly refused: string[] = [];
  /** A command that may or may not be stored. Until it is sent again, no other can know its own number. */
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
      // What is stored may belong to a send that runs beside this one and has yet to come.
      if (round.furthest === EXACT) await this.series.waitForSiblings();
    }
    return (await this.inTurn(attempt, LAST_ROUND))!;
  }

  private get partOf(): string | undefined {
    return this.series.options.request;
  }

  private inTurn(attempt: Attempt, round: Round): Promise<Sent | undefined> {
    const { request } = attempt;
    // No index stops two copies of a request from making up two streams, so they take turns and look first.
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

  /** Undefined puts the send off to the next round: a stored command is unclaimed, or an older send must go first. */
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

  /** One that has answered another send counts only if this send is closer to it. */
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
    // A send came too late to claim its own result, so the one that got it has not taken effect. Now it does, and since
    // its sender holds the wrong result, the run must not end well.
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
      if (!this.taken.has(placeOf(placed))) return placed;
    }
  }

  /** Reads what is stored under the next ids. False if there is nothing, or if other arguments have used them. */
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
