import { setTimeout } from 'node:timers/promises';
import { PRESENT_WITHIN_MS, stillBehind } from '../check/clocks.js';
import { claimsCaughtUp } from '../check/freshness.js';
import type { Stage } from '../stage.js';
import { waitFor } from '../wait-for.js';
import type { Fault } from './fault.js';

const HOUR_MS = 60 * 60_000;
const JUMP_LASTS_MS = 2500;
const SKEW_MS = 15 * 60_000;
const SKEWED_ROLES = ['gateway', 'relay', 'projector', 'reactor'] as const;

/** Waits, for no longer than the checker allows, until the readers have what it will look for. */
async function untilSeen(since: number, isSeen: () => boolean): Promise<void> {
  await waitFor('the readers', () => isSeen() || Date.now() > since + PRESENT_WITHIN_MS);
}

/** Moves the clocks of each role's first and second process by these offsets for a time, and then puts them right. */
async function withWrongClocks(stage: Stage, offsetsMs: readonly number[], lastsMs: number): Promise<void> {
  const { roles, load, wrongClocks } = stage;
  const { reads } = load.ledger;
  const moved = SKEWED_ROLES.flatMap((role) =>
    roles[role].map(({ clock }, copy) => ({ clock, offset: offsetsMs[copy]! })),
  ).filter(({ offset }) => offset !== 0);

  const from = Date.now();
  await Promise.all(moved.map(({ clock, offset }) => clock.set(offset)));
  const wrongSince = Date.now();
  await setTimeout(lastsMs);
  await untilSeen(wrongSince, () => reads.some((read) => read.startedAt > wrongSince && claimsCaughtUp(read)));
  await Promise.all(moved.map(({ clock }) => clock.set(0)));
  const to = Date.now();
  wrongClocks.push({ from, to, offsetsMs });
  await untilSeen(to, () => stillBehind(reads, to).length === 0);
}

/**
 * The second process of each role has its turn after the first, so that those with the leases are met whichever they are.
 * It strikes alone, since another fault could rightly hold `asOf` back for longer than a clock may.
 */
function inTurns(offsetsMs: readonly number[], lastsMs: number): Fault {
  return {
    needs: 'everything',
    times: 1,
    async strike(stage) {
      for (const turn of [offsetsMs, offsetsMs.toReversed()]) await withWrongClocks(stage, turn, lastsMs);
    },
  };
}

export const clockAhead = inTurns([HOUR_MS, 0], JUMP_LASTS_MS);
export const clockBehind = inTurns([-HOUR_MS, 0], JUMP_LASTS_MS);
/** It outlasts the time allowed, so `asOf` has to reach the present while the clocks are still wrong. */
export const clockSkew = inTurns([SKEW_MS, -SKEW_MS], PRESENT_WITHIN_MS);
