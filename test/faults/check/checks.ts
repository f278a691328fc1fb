import { asOfsLeftBehind, PRESENT_WITHIN_MS } from './clocks.js';
import { brokenStreams, falseRefusals, lostCommands, repeatedCommands } from './commands.js';
import * as evidence from './evidence.js';
import { falseAsOfs, falseCaughtUps } from './freshness.js';
import type { History } from './history.js';
import {
  ANSWER_WITHIN_MS,
  failuresToRecover,
  failuresWithoutKafka,
  failuresWithoutMongo,
  lossesInRestarts,
  strangeAnswers,
} from './outages.js';
import { parkedWork, wrongRows, wrongSightings } from './rows.js';
import { brokenSagas } from './sagas.js';
import { backwardRevisions, subscribersLeftBehind } from './subscribers.js';
import { recordsOutOfOrder, unpublishedEvents } from './topics.js';

type Check = [
  claim: string,
  findViolations: (history: History) => Iterable<string>,
  findEvidence: (history: History) => evidence.Evidence[],
];

const CHECKS = {
  durable: ['nothing acknowledged is lost, and nothing is made up', lostCommands, evidence.ofCommands],
  once: ['no command takes effect twice', repeatedCommands, evidence.ofRepeats],
  versions: ['streams have no gaps or forks, and expected versions hold', brokenStreams, evidence.ofExpectedVersions],
  refusals: ['a refusal has a cause and no effect', falseRefusals, evidence.ofRefusals],
  published: ['Kafka gets every event of the log, and no other', unpublishedEvents, evidence.ofRecords],
  ordered: ['first copies are in version order', recordsOutOfOrder, evidence.ofRecords],
  rows: ['the rows end as the fold of the log', wrongRows, evidence.ofRows],
  prefixes: ['every row seen is the fold of a prefix', wrongSightings, evidence.ofReads],
  sagas: ['every order comes to rest, and moves its stock once', brokenSagas, evidence.ofSagas],
  asOf: ['no asOf claims too much', falseAsOfs, evidence.ofAsOfs],
  caughtUp: ['no caughtUp claims too much', falseCaughtUps, evidence.ofTokens],
  revisions: ['no subscriber sees a revision go backwards', backwardRevisions, evidence.ofSubscribers],
  newest: ['subscribers end on the newest row', subscribersLeftBehind, evidence.ofSubscribers],
  parked: ['nothing is parked', parkedWork, evidence.ofReads],
  kafkaAway: ['commands and reads are answered while Kafka is away', failuresWithoutKafka, evidence.ofKafkaAway],
  mongoAway: [
    `requests fail plainly within ${ANSWER_WITHIN_MS / 1000} s while MongoDB is away`,
    failuresWithoutMongo,
    evidence.ofMongoAway,
  ],
  restart: ['a rolling restart loses no request', lossesInRestarts, evidence.ofRestarts],
  clocks: [
    `asOf is at the present within ${PRESENT_WITHIN_MS / 1000} s of a change of clocks`,
    asOfsLeftBehind,
    evidence.ofWrongClocks,
  ],
  answers: ['no request hangs, or fails with no cause', strangeAnswers, evidence.ofCalm],
  recovery: ['everything recovers unaided', failuresToRecover, evidence.ofFaults],
} satisfies Record<string, Check>;

export type CheckName = keyof typeof CHECKS;

export interface Verdict {
  readonly name: CheckName;
  readonly claim: string;
  readonly violations: readonly string[];
  readonly evidence: readonly evidence.Evidence[];
  /** What the history has too little of for the claim to be judged. */
  readonly shortfalls: readonly string[];
}

export const holds = ({ violations, shortfalls }: Verdict): boolean => violations.length + shortfalls.length === 0;

export function check(history: History): Verdict[] {
  return Object.entries(CHECKS).flatMap(([name, [claim, findViolations, findEvidence]]) => {
    const [violations, evidence] = [[...findViolations(history)], findEvidence(history)];
    if (violations.length + evidence.length === 0) return [];
    const shortfalls = evidence
      .filter(([, found, floor]) => found < floor)
      .map(([what, found, floor]) => `${what}: expected at least ${floor}, got ${found}`);
    return { name: name as CheckName, claim, violations, evidence, shortfalls };
  });
}
