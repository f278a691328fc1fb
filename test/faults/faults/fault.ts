import type { Role } from '../cluster/roles.js';
import type { Random } from '../random.js';
import type { Stage } from '../stage.js';

export interface Fault {
  /** What it acts on or relies on. Two faults can run at once if these do not meet. */
  readonly needs: readonly (Role | 'mongo' | 'kafka')[] | 'everything';
  /** How often it comes in a full run. */
  readonly times: number;
  /** Requests may fail until the system has recovered from it. Otherwise they are to be answered all along. */
  readonly failsRequests?: boolean;
  /** Does the harm, and then starts or wakes what it has stopped. It mends nothing else. */
  strike(stage: Stage, options: { random: Random; short: boolean }): Promise<void>;
}
