import type { CheckName } from './check/checks.js';
import type { FaultName } from './schedule.js';

/** A piece of the built engine, what takes its place, and how the lack of it is to show. */
export interface Guard {
  readonly file: string;
  readonly code: string;
  readonly replacement: string;
  readonly faults: readonly FaultName[];
  readonly breaks: CheckName;
}

export const GUARDS: Record<string, Guard> = {
  'command-id-index': {
    file: 'outbox/log-document.js',
    code: '.index(BY_COMMAND, { unique: true })',
    replacement: '.index(BY_COMMAND)',
    faults: ['kill-gateway'],
    breaks: 'once',
  },
  republish: {
    file: 'outbox/relay.js',
    code: 'await this.republish()',
    replacement: 'await resumeTokenNow(this.options.log.database)',
    faults: ['lose-resume-point'],
    breaks: 'published',
  },
  'slowest-partition': {
    file: 'rows/board.js',
    code: 'earliestOf(passed)',
    replacement: 'earliestOf(passed.sort((a, b) => a.at - b.at).slice(-1))',
    faults: ['kill-projector'],
    breaks: 'asOf',
  },
  'token-wait': {
    file: 'queries/wait-for-token.js',
    code: 'version >= token.version',
    replacement: 'true',
    faults: ['freeze-relay'],
    breaks: 'caughtUp',
  },
};
