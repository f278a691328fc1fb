import { acknowledgements } from './check/answers.js';
import type { Verdict } from './check/checks.js';
import type { History } from './check/history.js';
import { indexBy } from './check/index-by.js';
import { waitsWithoutMongo } from './check/outages.js';

const SHOWN = 5;

export function printFigures(history: History): void {
  const { commands, reads, subscribers, log, records } = history;
  const acknowledged = commands.filter((command) => acknowledgements(command).length > 0);
  const attempts = commands.flatMap((command) => command.attempts);
  const outcomes = indexBy(attempts, ({ failure, receipt }) => failure ?? (receipt!.replayed ? 'repeats' : 'stored'));
  const messages = subscribers.reduce((sum, { saw }) => sum + saw.length, 0);
  const waits = waitsWithoutMongo(history);
  console.log(`${commands.length} commands, ${acknowledged.length} acknowledged.`);
  console.log(
    `${attempts.length} attempts: ${[...outcomes].map(([name, all]) => `${all.length} ${name}`).join(', ')}.`,
  );
  console.log(`${log.length} events in the log, ${records.length} records in Kafka.`);
  console.log(`${reads.length} reads, ${messages} messages to ${subscribers.length} subscribers.`);
  if (waits.length > 0) {
    const longest = waits.reduce((a, b) => Math.max(a, b));
    console.log(`${waits.length} requests met an outage of MongoDB; the slowest took ${longest} ms.`);
  }
}

export function printVerdicts(verdicts: readonly Verdict[]): void {
  for (const { claim, violations, evidence, shortfalls } of verdicts) {
    const [what, found] = evidence[0] ?? [];
    if (violations.length > 0) console.log(`BROKEN  ${claim} (${violations.length})`);
    else console.log(shortfalls.length > 0 ? `UNSEEN  ${claim}` : `ok      ${claim} (${what}: ${found})`);
    for (const line of [...violations.slice(0, SHOWN), ...shortfalls]) console.log(`          ${line}`);
  }
}
