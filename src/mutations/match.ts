import type { CommandRequest } from './request.js';
import type { Earlier } from './store.js';

/** A command of a series, with the hash of the part of it that was given. */
export interface Attempt {
  readonly request: CommandRequest;
  readonly likeness: string;
}

/** The same command, on the same stream. */
export const EXACT = 0;
/** It differs only in what was fetched or made up. */
export const ALIKE = 1;
/** Another command, which the same request sent. */
export const SAME_REQUEST = 2;

/** How far a command is from being the repeat of a stored one. `partOf` names the request that is being carried out. */
export function distance({ request, likeness }: Attempt, earlier: Earlier, partOf: string | undefined): number {
  const isSameStream = request.command.definition.creates || request.streamId === earlier.streamId;
  if (isSameStream && earlier.fingerprint === request.fingerprint) return EXACT;
  // The first release did not store what the caller sent, so there only the command itself can be compared.
  if (earlier.part?.request !== partOf) return Infinity;
  return (earlier.part?.likeness ?? earlier.fingerprint) === likeness ? ALIKE : SAME_REQUEST;
}
