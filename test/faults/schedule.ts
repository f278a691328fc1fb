import { clockAhead, clockBehind, clockSkew } from './faults/clocks.js';
import type { Fault } from './faults/fault.js';
import { addPartitions, deleteTopic, kafkaAway, killBroker, truncateTopic } from './faults/kafka.js';
import { killPrimary, loseResumePoint, mongoAway, mongoSilent } from './faults/mongo.js';
import { freezeProjector, freezeRelay, killRelay, killRole, rollingRestart } from './faults/processes.js';
import { Random } from './random.js';

export const FAULTS = {
  'kill-gateway': killRole('gateway', 7),
  'kill-relay': killRelay,
  'kill-projector': killRole('projector', 4),
  'kill-reactor': killRole('reactor', 5),
  'kill-reconciler': killRole('reconciler', 3),
  'freeze-relay': freezeRelay,
  'freeze-projector': freezeProjector,
  'rolling-restart': rollingRestart,
  'kill-primary': killPrimary,
  'mongo-away': mongoAway,
  'mongo-silent': mongoSilent,
  'lose-resume-point': loseResumePoint,
  'kill-broker': killBroker,
  'kafka-away': kafkaAway,
  'truncate-topic': truncateTopic,
  'delete-topic': deleteTopic,
  'add-partitions': addPartitions,
  'clock-ahead': clockAhead,
  'clock-behind': clockBehind,
  'clock-skew': clockSkew,
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;
export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];
export const FULL_RUN = FAULT_NAMES.flatMap((name) => Array<FaultName>(FAULTS[name].times).fill(name));

const MAX_AT_ONCE = 4;

function clash(a: FaultName, b: FaultName): boolean {
  const [mine, theirs] = [FAULTS[a].needs, FAULTS[b].needs];
  return mine === 'everything' || theirs === 'everything' || mine.some((part) => theirs.includes(part));
}

/** Deals the faults into rounds. Those of one round strike together. */
export function schedule(seed: number, faults: readonly FaultName[]): FaultName[][] {
  const random = new Random(seed, 'schedule');
  const rounds: FaultName[][] = [];
  for (const fault of random.shuffle(faults)) {
    const open = rounds.find((round) => round.length < MAX_AT_ONCE && !round.some((other) => clash(fault, other)));
    if (open) open.push(fault);
    else rounds.push([fault]);
  }
  return random.shuffle(rounds);
}
