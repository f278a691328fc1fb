import { table } from '../../dist/cli/output.js';
import { SUBJECT } from '../harness/job.js';
import type { FigureResult, JobResult, Results } from './results.js';
import { conditions, number, verdictText } from './wording.js';

const HEADINGS = ['FIGURE', 'CONTENDER', 'MEDIAN', 'SPREAD', 'TIDEMARK ÷ IT', 'TARGET'];

function rowsOf({ title, unit, contenders, verdicts }: FigureResult): string[][] {
  return Object.entries(contenders).map(([name, { median, min, max, rounds }], index) => [
    index === 0 ? title : '',
    name,
    `${number(median)} ${unit}`,
    rounds.length > 1 ? `${number(min)} to ${number(max)}` : 'one round',
    name === SUBJECT || !contenders[SUBJECT] ? '' : `${number(contenders[SUBJECT].median / median)}x`,
    verdicts
      .filter(({ against = SUBJECT }) => against === name)
      .map((verdict) => verdictText(verdict, unit))
      .join('; '),
  ]);
}

export function figuresTable(jobs: readonly JobResult[]): string {
  return table(
    HEADINGS,
    jobs.flatMap(({ figures }) => figures.flatMap(rowsOf)),
  );
}

export function resultsTable(results: Results): string {
  const times = results.jobs.map(({ name, seconds, error }) => `${name} ${error ? 'FAILED' : `${number(seconds)} s`}`);
  return [figuresTable(results.jobs), '', ...conditions(results), `Jobs: ${times.join(', ')}`].join('\n');
}
