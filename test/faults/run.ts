import type { History } from './check/history.js';
import { brokenSagas } from './check/sagas.js';
import { subscribersLeftBehind } from './check/subscribers.js';
import type { Site } from './cluster/site.js';
import { TOPICS } from './evidence/archive.js';
import { readLog, readRows } from './evidence/stored.js';
import type { Guard } from './guards.js';
import { Random } from './random.js';
import { FAULTS, schedule, type FaultName } from './schedule.js';
import { fresh, recovered, setStage, type Stage } from './stage.js';
import { waitFor } from './wait-for.js';

export interface Plan {
  readonly seed: number;
  readonly short: boolean;
  readonly faults: readonly FaultName[];
  /** The load goes on until this many are acknowledged. */
  readonly commands: number;
  readonly commandsPerSecond: number;
  readonly without: Guard | undefined;
}

const seconds = (since: number): string => `${((Date.now() - since) / 1000).toFixed(1)} s`;

async function strikeAll(stage: Stage, { seed, short, faults, commands }: Plan): Promise<void> {
  const { load, spans, struck } = stage;
  for (const [index, round] of schedule(seed, faults).entries()) {
    await load.acknowledge(20);
    await load.followNewestOrder();
    const began = Date.now();
    // If the system never recovers, the outage never ends.
    const outage = { kind: 'outage' as const, from: began, probedUntil: began, to: Number.MAX_SAFE_INTEGER };
    if (round.some((name) => FAULTS[name].failsRequests)) spans.push(outage);
    process.stdout.write(`${new Date().toISOString().slice(11, 19)} ${round.join(' + ')}: `);
    const strikes = round.map((name) => FAULTS[name].strike(stage, { short, random: new Random(seed, name + index) }));
    await Promise.all(strikes).finally(() => Promise.allSettled(strikes));
    const [lasted, ended] = [seconds(began), Date.now()];
    struck.push(...round);
    await load.followNewestOrder();
    await load.makingRoomFor(recovered(stage));
    outage.to = Date.now();
    console.log(`${lasted}, recovered in ${seconds(ended)}; ${load.ledger.acknowledged.length} acknowledged`);
  }
  while (load.ledger.acknowledged.length < commands) await load.acknowledge(50);
}

/** Waits for the reactions, then the projections, then the subscribers. */
async function comeToRest(stage: Stage): Promise<void> {
  const { mongo, load } = stage;
  const areDone = async (): Promise<boolean> => [...brokenSagas({ log: await readLog(mongo.client) })].length === 0;
  await waitFor('every order to come to rest', areDone, 3000);
  await fresh(stage, 'every');
  const rows = await waitFor('the rows', () => readRows(mongo.client));
  const { subscribers } = load.ledger;
  await waitFor('the subscribers', () => [...subscribersLeftBehind({ subscribers, rows })].length === 0);
}

export async function run(site: Site, plan: Plan): Promise<History> {
  const began = Date.now();
  const stage = await setStage(site, plan.seed, plan.without);
  const { load, mongo, archive, spans, wrongClocks, struck } = stage;
  await recovered(stage);
  await load.start(plan.commandsPerSecond);
  console.log(`Started in ${seconds(began)}.`);

  // After a stall the evidence is still gathered, since it tells what went wrong.
  const stalls: string[] = [];
  const note = (error: Error): void => {
    console.log(error.message);
    stalls.push(error.message);
  };
  await strikeAll(stage, plan).catch(note);
  await load.stop();
  await comeToRest(stage).catch(note);

  for (const topic of TOPICS) await archive.copy(topic);
  const { commands, reads, subscribers } = load.ledger;
  const stored = await waitFor('the evidence', async () => ({
    log: await readLog(mongo.client),
    rows: await readRows(mongo.client),
    deadLetters: await archive.countDeadLetters(),
  }));
  const faults = { spans, wrongClocks, struck, stalls, exits: [...site.exits] };
  return { plan, commands, reads, subscribers, ...faults, records: archive.records, ...stored };
}
