import { acknowledgements, isRefusal } from './answers.js';
import { claimsCaughtUp, vouchingSightings } from './freshness.js';
import { PROJECTIONS, type History, type Sighting, type Span } from './history.js';
import { begunIn, calmRequests, spansOf } from './outages.js';
import { sightings } from './timeline.js';

// A check that looks for violations finds none in an empty history. So each also says what it needs in order to judge.

/** How many of something the history has, and the fewest that will do. */
export type Evidence = readonly [what: string, found: number, floor: number];

const some = (what: string, found: readonly unknown[]): Evidence => [what, found.length, 1];

/** For what is common. A sound run has about ten times this floor or more. */
const many = ({ plan }: History, what: string, found: readonly unknown[]): Evidence => [
  what,
  found.length,
  Math.max(1, Math.ceil(plan.commands / 50)),
];

function manyOfEachProjection(history: History, what: string, seen: readonly Sighting[]): Evidence[] {
  const of = (name: string): Sighting[] => seen.filter(({ projection }) => projection === name);
  return [many(history, what, seen), ...PROJECTIONS.map((name) => some(`${what}, of ${name}`, of(name)))];
}

const attemptsOf = ({ commands }: History) => commands.flatMap(({ attempts }) => attempts);
const acknowledged = ({ commands }: History) => commands.filter((command) => acknowledgements(command).length > 0);
const rowsRead = ({ reads }: History) => reads.flatMap(({ saw }) => (saw?.row ? saw : []));

export const ofCommands = (history: History): Evidence[] => [
  ['acknowledged commands', acknowledged(history).length, Math.max(1, history.plan.commands)],
];

export function ofRepeats(history: History): Evidence[] {
  const repeats = attemptsOf(history).filter(({ receipt }) => receipt?.replayed);
  return [some('repeats', repeats)];
}

export function ofExpectedVersions(history: History): Evidence[] {
  const guarded = acknowledged(history).filter(({ expectedVersion }) => expectedVersion !== undefined);
  return [some('commands stored with an expected version', guarded)];
}

export const ofRefusals = (history: History): Evidence[] => [some('refusals', attemptsOf(history).filter(isRefusal))];

export function ofRecords(history: History): Evidence[] {
  const later = history.records.filter(({ version }) => version > 1);
  return [many(history, 'records that follow another of their stream', later)];
}

export const ofRows = ({ rows }: History): Evidence[] =>
  PROJECTIONS.map((name) => some(`rows of ${name}`, Object.keys(rows[name])));

export const ofReads = (history: History): Evidence[] => manyOfEachProjection(history, 'rows read', rowsRead(history));

export function ofSagas(history: History): Evidence[] {
  const reserved = history.log.filter(({ type }) => type === 'InventoryReserved');
  return [many(history, 'orders that got their stock', reserved)];
}

export function ofAsOfs(history: History): Evidence[] {
  const vouching = vouchingSightings(history);
  const among = (sources: Partial<History>): Sighting[] =>
    sightings({ reads: [], subscribers: [], ...sources }).filter((saw) => vouching.has(saw));
  return [
    ...manyOfEachProjection(history, 'reads whose asOf covers a write', among({ reads: history.reads })),
    some('messages whose asOf covers a write', among({ subscribers: history.subscribers })),
  ];
}

export function ofTokens(history: History): Evidence[] {
  const seen = history.reads.filter(claimsCaughtUp).map(({ saw }) => saw!);
  return manyOfEachProjection(history, 'reads that caught up with a token', seen);
}

export function ofSubscribers(history: History): Evidence[] {
  const changes = history.subscribers.flatMap(({ saw }) => [...new Set(saw.map(({ row }) => row?.revision))].slice(1));
  return [many(history, 'changes sent to subscribers', changes)];
}

export function ofCalm(history: History): Evidence[] {
  return Object.entries(calmRequests(history)).map(([kind, all]) => many(history, `${kind} with no outage`, all));
}

export const ofFaults = ({ plan, struck }: History): Evidence[] => [
  ['faults', struck.length, Math.max(1, plan.faults.length)],
];

/** Nothing, and so no verdict, if the run was to have none of these faults and had none. */
function ofPlanned({ plan }: History, faults: RegExp, each: readonly Evidence[][]): Evidence[] {
  const planned = plan.faults.filter((name) => faults.test(name)).length;
  return planned + each.length === 0 ? [] : [['faults of this kind', each.length, planned], ...each.flat()];
}

function ofSpans(history: History, faults: RegExp, kind: Span['kind'], of: (span: Span) => Evidence[] = () => []) {
  return ofPlanned(history, faults, spansOf(history, kind).map(of));
}

export const ofKafkaAway = (history: History) => ofSpans(history, /^kafka-away$/, 'kafka-away');

export const ofMongoAway = (history: History) => ofSpans(history, /^mongo-(away|silent)$/, 'mongo-away');

export function ofRestarts(history: History): Evidence[] {
  const stopped = history.exits.filter(({ sent }) => sent === 'SIGTERM');
  return ofSpans(history, /^rolling-restart$/, 'rolling-restart', (span) => [
    some('commands begun in a restart', begunIn(history, span)),
    some('processes stopped with SIGTERM', stopped),
  ]);
}

export function ofWrongClocks(history: History): Evidence[] {
  const each = history.wrongClocks.map(({ from, to }) => {
    const during = history.reads.filter(({ startedAt, endedAt }) => startedAt > from && endedAt < to);
    return [some('reads that caught up with a token while a clock was wrong', during.filter(claimsCaughtUp))];
  });
  return ofPlanned(history, /^clock-/, each);
}
