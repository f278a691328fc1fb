import type { CommandRequest } from './request.js';
import type { Earlier } from './store.js';

/** A command of a series, with its likeness (see `Given.likenessOf`). */
export interface Attempt {
  readonly request: CommandRequest;
  readonly likeness: string;
}

/** The same command, on the same stream. */
export const EXACT = 0;
/** It differs only in values that were fetched or generated. */
export const ALIKE = 1;
/** The same request sent a command of this name, with other input. */
export const SAME_NAME = 2;

/**
 * How far a command is from being the repeat of a stored one, or Infinity if it cannot be that. `partOf` names the
 * request that is being carried out, and is undefined for a reaction.
 */
export function distance({ request, likeness }: Attempt, earlier: Earlier, partOf: string | undefined): number {
  const isSameStream = request.command.definition.creates || request.streamId === earlier.streamId;
  if (isSameStream && earlier.fingerprint === request.fingerprint) return EXACT;
  // Stored by another request, or by Tidemark 0.1, which recorded no request. Only an exact match counts then.
  if (earlier.part?.request !== partOf) return Infinity;
  if ((earlier.part?.likeness ?? earlier.fingerprint) === likeness) return ALIKE;
  // A reaction's ids are made of the command's name, so whatever it finds under them has that name.
  return partOf === undefined || earlier.part?.command === request.command.name ? SAME_NAME : Infinity;
}
