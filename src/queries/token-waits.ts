import { Shares } from '../model/shares.js';
import type { LiveRows } from './live-rows.js';

/** Well below the bound on all requests, so that reads which wait out an outage leave room for commands. */
export const MAX_WAITING_READS = 2000;

/** A gateway's reads that are waiting for writes. */
export class TokenWaits {
  readonly places = new Shares(MAX_WAITING_READS);

  constructor(readonly rows: LiveRows) {}
}
