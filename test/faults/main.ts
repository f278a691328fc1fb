import { randomInt } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidArgumentError, Option, program } from 'commander';
import { isMongodEmulated } from '../../src/local-servers/programs/mongod.js';
import { check, holds } from './check/checks.js';
import { Site } from './cluster/site.js';
import { GUARDS } from './guards.js';
import { printFigures, printVerdicts } from './report.js';
import { run, type Plan } from './run.js';
import { FAULT_NAMES, FULL_RUN, type FaultName } from './schedule.js';

/** Every wait has a limit of its own. This one is for whatever they miss. */
const RUN_LIMIT_MS = 60 * 60_000;
/**
 * Commands a second that two cores can carry with CPU to spare. Past that, projections lag by ten seconds with no fault
 * at all, and the checks of time would judge the machine.
 */
const SHORT_RATE = isMongodEmulated() ? 4 : 6;

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

function readPlan(): Plan {
  const options = program
    .name('npm run test:faults --')
    .description('Runs Tidemark on three-member clusters under load and faults, and checks what its clients saw.')
    .option('--seed <number>', 'fixes the schedule and the choices of the clients (default: random)', wholeNumber)
    .option('--short', 'each kind of fault once')
    .addOption(new Option('--only <faults...>', 'a short run of these faults').choices(FAULT_NAMES))
    .addOption(
      new Option('--without <guard>', 'a short run with a guard taken out, which passes if the checker notices')
        .choices(Object.keys(GUARDS))
        .conflicts('only'),
    )
    .parse()
    .opts<{ seed?: number; short?: true; only?: FaultName[]; without?: string }>();
  const seed = options.seed ?? randomInt(1_000_000);
  const without = options.without === undefined ? undefined : GUARDS[options.without];
  const faults = without?.faults ?? options.only ?? (options.short && FAULT_NAMES);
  return faults
    ? { seed, without, faults, short: true, commands: 300, commandsPerSecond: SHORT_RATE }
    : { seed, without, faults: FULL_RUN, short: false, commands: 20_000, commandsPerSecond: 35 };
}

/** Returns, for each thing that had to hold, whether it did. */
async function judge(site: Site, plan: Plan): Promise<boolean[]> {
  const began = Date.now();
  const history = await run(site, plan);
  await site.clear();
  const verdicts = check(history);
  console.log(
    `\nSeed ${plan.seed}: ${plan.faults.length} faults planned, over in ${Math.round((Date.now() - began) / 1000)} s.`,
  );
  printFigures(history);
  printVerdicts(verdicts);
  await writeFile(join(site.logs, 'history.json'), JSON.stringify(history));
  if (!plan.without) return verdicts.map(holds);
  // Too little evidence does not show that the checker noticed.
  const { claim, violations } = verdicts.find(({ name }) => name === plan.without!.breaks)!;
  console.log(`Without the guard, "${claim}" had to break, and it ${violations.length > 0 ? 'did' : 'did not'}.`);
  return [violations.length > 0];
}

function interruption(): Promise<never> {
  return new Promise((_, reject) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => reject(`Stopped by ${signal}.`));
    setTimeout(() => reject(`Stopped after ${RUN_LIMIT_MS / 60_000} minutes.`), RUN_LIMIT_MS);
  });
}

const plan = readPlan();
const site = new Site();
console.log(`Seed ${plan.seed}. The logs are in ${site.logs}, and stay there if the run fails.`);
const results = await Promise.race([judge(site, plan), interruption()]).catch((error: unknown) => {
  console.error(error);
  return [false];
});
await site.clear();
const failed = results.filter((held) => !held).length;
if (failed === 0) await rm(site.logs, { recursive: true });
console.log(`${results.length - failed} passed, ${failed} failed`);
process.exit(failed === 0 ? 0 : 1);
