import { Command } from 'commander';
import { discard, listDeadLetters, MAX_LISTED, redrive } from '../admin/dead-letters.js';
import type { DeadLetterReport, OutcomeReport } from '../admin/reports.js';
import { SetupError } from '../errors.js';
import { jsonOption } from './options.js';
import { report, table } from './output.js';
import { withEngine } from './with-engine.js';

const NONE = 'There are no dead letters.';

function lettersText(letters: readonly DeadLetterReport[]): string {
  if (letters.length === 0) return NONE;
  const rows = letters.map(({ id, consumer, key, version, retrying, cause }) => [
    id,
    consumer,
    key,
    version,
    retrying ? 'retrying' : 'parked',
    cause,
  ]);
  const more = letters.length === MAX_LISTED ? `\n\nFor more, add --after ${letters.at(-1)!.id}` : '';
  return table(['ID', 'CONSUMER', 'STREAM OR RECORD', 'VERSION', 'STATE', 'CAUSE'], rows) + more;
}

function reportOutcomes(outcomes: OutcomeReport[], json: boolean | undefined): void {
  const explain = ({ outcome, cause }: OutcomeReport): string | null =>
    outcome === 'queued' ? 'It is tried when its consumer next runs.' : cause;
  report(outcomes, json, () =>
    outcomes.length === 0
      ? NONE
      : table(
          ['ID', 'STREAM OR RECORD', 'OUTCOME', 'CAUSE'],
          outcomes.map((one) => [one.id, one.key, one.outcome, explain(one)]),
        ),
  );
  if (outcomes.some(({ outcome }) => outcome === 'failed' || outcome === 'refused')) process.exitCode = 1;
}

export function deadLettersCommand(): Command {
  const letters = new Command('dead-letters');
  letters
    .command('list')
    .description('show them, with their causes')
    .option('--after <id>', 'go on after this one')
    .addOption(jsonOption())
    .action(async ({ after, json }: { after?: string; json?: boolean }) => {
      report(await withEngine(undefined, (engine) => listDeadLetters(engine, MAX_LISTED, after)), json, lettersText);
    });

  const actions = [
    ['redrive', redrive, 'try them again, each stream in order; exits 1 if one fails again'],
    ['discard', discard, 'give them up; exits 1 for one that would leave a row short of an event'],
  ] as const;
  for (const [name, act, description] of actions) {
    letters
      .command(name)
      .description(description)
      .argument('[ids...]', 'as `list` shows them')
      .option('--all', 'all of them')
      .addOption(jsonOption())
      .action(async (ids: string[], { all = false, json }: { all?: boolean; json?: boolean }) => {
        if (all === ids.length > 0) throw new SetupError('Give either ids or --all.');
        reportOutcomes(await withEngine(undefined, (engine) => act(engine, all ? undefined : ids)), json);
      });
  }
  return letters;
}
