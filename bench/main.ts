import 'reflect-metadata';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { commaSeparated } from '../dist/cli/options.js';
import { messageOf } from '../dist/errors.js';
import { startServers } from '../dist/local-servers/index.js';
import { Bench } from './harness/bench.js';
import { installPeers } from './harness/install-peers.js';
import { withinPair } from './contenders/checkouts.js';
import type { Job } from './harness/job.js';
import { BENCH, SERVERS } from './harness/paths.js';
import { scales } from './harness/scale.js';
import { stopwatch } from './harness/stopwatch.js';
import { describeMachine } from './report/machine.js';
import { summarize, type JobResult } from './report/results.js';
import { saveResults } from './report/save.js';
import { figuresTable, resultsTable } from './report/table.js';

const JOBS = readdirSync(join(BENCH, 'jobs'))
  .map((file) => basename(file, '.ts'))
  .sort();

/** The comparisons through GraphQL, which are all that a quick run has time for. */
const QUICK_JOBS = [
  'catch-up',
  'hot-stream',
  'idle',
  'orders',
  'page',
  'point-reads',
  'subscribers',
  'write-to-visible',
];

function jobNames(list: string): string[] {
  const names = commaSeparated(list);
  if (names.length > 0 && names.every((name) => JOBS.includes(name))) return names;
  throw new InvalidArgumentError(`Expected some of ${JOBS.join(', ')}.`);
}

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number above 0.');
}

function builtCheckout(folder: string): string {
  if (['bin/tidemark.js', 'dist/cli/main.js'].every((file) => existsSync(join(folder, file)))) return resolve(folder);
  throw new InvalidArgumentError('Expected a checkout of Tidemark in which `npm run setup` has run.');
}

function progress(message: string): void {
  process.stderr.write(`${message}\n`);
}

async function runJob(bench: Bench, name: string): Promise<JobResult> {
  progress(`Running ${name}`);
  const elapsed = stopwatch();
  try {
    const { default: job } = (await import(`./jobs/${name}.js`)) as { default: Job };
    const figures = (await bench.run(job)).map(options.pair ? withinPair : (figure) => figure).map(summarize);
    return { name, seconds: elapsed(), figures };
  } catch (error) {
    process.exitCode = 1;
    progress(`${name} failed: ${messageOf(error)}`);
    return { name, seconds: elapsed(), figures: [], error: messageOf(error) };
  }
}

const options = new Command('npm run bench --')
  .option('--quick', 'the main comparisons, with a tenth of the data and one short round')
  .option('--smoke', 'only check that the jobs work')
  .option('--only <a,b>', `some of ${JOBS.join(', ')}`, jobNames)
  .option('--rounds <n>', 'counted rounds', count)
  .option('--seconds <n>', 'the length of one stretch of load', count)
  .option('--against <folder>', 'another built checkout, whose Tidemark is a further contender', builtCheckout)
  .option('--pair', 'with --against, measure only the two checkouts')
  .parse()
  .opts<{
    quick?: true;
    smoke?: true;
    only?: string[];
    rounds?: number;
    seconds?: number;
    against?: string;
    pair?: true;
  }>();

const mode = options.smoke ? 'smoke' : options.quick ? 'quick' : 'full';
const {
  rounds = scales[mode].rounds,
  seconds = scales[mode].seconds,
  only = options.quick ? QUICK_JOBS : JOBS,
} = options;
const scale = { ...scales[mode], rounds, seconds };

await installPeers();
const servers = await startServers({ needed: ['mongodb', 'kafka'], directory: SERVERS, env: process.env, progress });
const env = {
  ...process.env,
  ...servers.settings,
  NODE_ENV: 'production',
  JWT_SECRET: randomBytes(32).toString('hex'),
  JWKS_URL: '',
  MONGODB_READ_URI: '',
};
const bench = new Bench(scale, env, options.against, options.pair);

let closing: Promise<void> | undefined;
const close = (): Promise<void> => (closing ??= bench.close().finally(() => servers.stop()));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => void close().finally(() => process.exit(130)));
}

try {
  const results = { mode, scale, at: new Date().toISOString(), machine: await describeMachine(bench.env) };
  const jobs: JobResult[] = [];
  let files: string[] = [];
  for (const name of JOBS.filter((job) => only.includes(job))) {
    if (closing) break;
    jobs.push(await runJob(bench, name));
    // After each job, so that a run which is cut short keeps what it has measured.
    files = await saveResults({ ...results, jobs });
    progress(figuresTable(jobs.slice(-1)));
  }
  process.stdout.write(`\n${resultsTable({ ...results, jobs })}\n`);
  for (const file of files) progress(`Wrote ${relative(process.cwd(), file)}`);
} finally {
  await close();
}
