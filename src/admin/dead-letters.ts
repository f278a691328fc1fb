import type { mongo } from 'mongoose';
import { dueWorkIn, type DueWork } from '../consumer/due-work.js';
import { notFound } from '../errors.js';
import { pause } from '../concurrency/retry.js';
import type { Database } from '../mongo/cluster.js';
import { replayFrom } from '../outbox/replay.js';
import { inputOf } from '../reactions/run-handler.js';
import type { DeadLetterReport, OutcomeReport } from './reports.js';
import type { System } from './system.js';

export const MAX_LISTED = 1000;
const PAYLOAD_SHOWN = 2000;
/**
 * Consumers look for due work every second. If a letter has not been tried after this long, its consumer is not
 * running.
 */
const REDRIVE_WAIT_MS = 8000;
const REDRIVE_POLL_MS = 100;

const DEAD_LETTERS: mongo.Filter<DueWork> = {
  $or: [{ kind: { $in: ['stream', 'record'] } }, { kind: 'timer', parked: true }],
};

/** All dead letters if undefined. */
type Ids = readonly string[] | undefined;

function filterFor(ids: Ids): mongo.Filter<DueWork> {
  return ids ? { ...DEAD_LETTERS, _id: { $in: ids } } : DEAD_LETTERS;
}

async function inEach<Result>(
  system: System,
  work: (due: mongo.Collection<DueWork>) => Promise<Result>,
): Promise<Result[]> {
  return Promise.all(system.dueDatabases.map(async (database) => work(await dueWorkIn(database)())));
}

async function find(
  system: System,
  filter: mongo.Filter<DueWork>,
  limit: number,
  withRecords = false,
): Promise<DueWork[]> {
  const options = { sort: { _id: 1 as const }, limit, projection: withRecords ? {} : { record: 0 } };
  const found = (await inEach(system, (due) => due.find(filter, options).toArray())).flat();
  return found.sort((a, b) => (a._id < b._id ? -1 : 1)).slice(0, limit);
}

async function findNamed(system: System, ids: Ids): Promise<DueWork[]> {
  const found = await find(system, filterFor(ids), ids?.length ?? MAX_LISTED);
  const missing = ids?.find((id) => !found.some(({ _id }) => _id === id));
  if (missing !== undefined) throw notFound(`There is no dead letter with the id ${missing}.`);
  return found;
}

async function payloadOf({ logOf }: System, work: DueWork): Promise<string | null> {
  if (work.kind === 'record') {
    const { value } = work.record;
    return value && Buffer.from(value.value()).toString('utf8', 0, PAYLOAD_SHOWN);
  }
  if (work.kind === 'timer') {
    const { timer } = work;
    const { aggregate, streamId, name: command } = timer;
    return JSON.stringify({ aggregate, streamId, command, input: inputOf(timer) }).slice(0, PAYLOAD_SHOWN);
  }
  const { key, version } = work;
  if (version === undefined) return null;
  for await (const [, [event]] of replayFrom(logOf)([{ stream: key, after: version - 1, through: version }])) {
    if (event) return JSON.stringify({ type: event.type, data: event.data }).slice(0, PAYLOAD_SHOWN);
  }
  return null;
}

export async function countDeadLetters(system: System): Promise<number> {
  return (await inEach(system, (due) => due.countDocuments(DEAD_LETTERS))).reduce((total, count) => total + count, 0);
}

/** In the order of their ids. `after` is the last id of the page before. */
export async function listDeadLetters(system: System, limit: number, after = ''): Promise<DeadLetterReport[]> {
  const reports: DeadLetterReport[] = [];
  for (const work of await find(system, { ...DEAD_LETTERS, _id: { $gt: after } }, limit, true)) {
    const { _id: id, consumer, kind, key, version = null, cause, attempts, since, dueAt } = work;
    // The cause is still worth showing when the stream's log cannot be read.
    const payload = await payloadOf(system, work).catch(() => null);
    reports.push({
      id,
      consumer,
      kind,
      key,
      version,
      cause,
      attempts,
      since: since.toISOString(),
      retrying: dueAt !== null,
      payload,
    });
  }
  return reports;
}

/** Has the running consumers try again, and reports what came of the first `MAX_LISTED`. A stream goes on in order. */
export async function redrive(system: System, ids: Ids): Promise<OutcomeReport[]> {
  const before = await findNamed(system, ids);
  await inEach(system, (due) => due.updateMany(filterFor(ids), { $currentDate: { dueAt: true } }));
  for (const deadline = performance.now() + REDRIVE_WAIT_MS; ; await pause(REDRIVE_POLL_MS)) {
    const left = await find(system, filterFor(before.map(({ _id }) => _id)), MAX_LISTED);
    const byId = new Map(left.map((work) => [work._id, work]));
    const outcomes = before.map(({ _id: id, key, attempts }): OutcomeReport => {
      const now = byId.get(id);
      if (!now) return { id, key, outcome: 'resolved', cause: null };
      return now.attempts > attempts
        ? { id, key, outcome: 'failed', cause: now.cause }
        : { id, key, outcome: 'queued', cause: null };
    });
    if (performance.now() > deadline || outcomes.every(({ outcome }) => outcome !== 'queued')) return outcomes;
  }
}

/** Has the projectors try every parked stream again, without waiting for what comes of it. A fold has no side effects. */
export async function redriveProjections(readDatabase: Database): Promise<void> {
  const due = await dueWorkIn(readDatabase)();
  await due.updateMany({ kind: 'stream', dueAt: null }, { $currentDate: { dueAt: true } });
}

const REACTOR = /^reactor\./;

const KEPT_WHOLE =
  'Discarding would leave its row short of an event. Make the fold accept the event, or return the row unchanged for it, then redrive.';

/**
 * Forgets records that could not be used, and has a reaction go on past the event that it is parked at. Both stay in
 * the dead-letter topic. A parked timer is dropped. A projection's parked stream is never discarded.
 */
export async function discard(system: System, ids: Ids): Promise<OutcomeReport[]> {
  const found = await findNamed(system, ids);
  // Only the first of many are reported, but a refusal among the others must not pass for success.
  if (!ids && found.length === MAX_LISTED) {
    const refused = { kind: 'stream' as const, consumer: { $not: REACTOR }, _id: { $gt: found.at(-1)!._id } };
    found.push(...(await find(system, refused, MAX_LISTED)));
  }
  await inEach(system, (due) => due.deleteMany({ ...filterFor(ids), kind: { $in: ['record', 'timer'] } }));
  const ofReactions = { ...filterFor(ids), kind: 'stream' as const, consumer: { $regex: REACTOR } };
  await inEach(system, (due) => due.updateMany(ofReactions, [{ $set: { skip: '$version', dueAt: '$$NOW' } }]));
  return found.map(({ _id: id, key, kind, consumer }) =>
    kind === 'record' || REACTOR.test(consumer)
      ? { id, key, outcome: 'discarded', cause: null }
      : { id, key, outcome: 'refused', cause: KEPT_WHOLE },
  );
}
