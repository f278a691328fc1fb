import type { AnyCommand } from '../model/aggregate.js';
import { TidemarkError } from '../errors.js';
import type { Sent } from './receipt.js';
import type { CommandRequest, Part } from './request.js';

/** What is stored under a command id. */
export interface Earlier {
  readonly aggregate: string;
  readonly streamId: string;
  readonly key: string;
  readonly fingerprint: string;
  /** Missing if the command was not part of a series, or was stored by Tidemark 0.1. */
  readonly part?: Part;
  /** The first result, as the answer to this request. It throws a stored refusal. */
  replay(request: CommandRequest): Sent;
}

/** Where commands take effect: a log, a PostgreSQL database or a simulation. */
export interface CommandStore<Kind extends AnyCommand = AnyCommand> {
  /** Stores the command or replays it. Throws `IdTaken` if its key holds anything else. */
  carryOut(request: CommandRequest<Kind>): Promise<Sent>;
  find(request: CommandRequest<Kind>): Promise<Earlier | undefined>;
  /** The commands, on any stream, whose `part.request` is this. */
  findParts(request: CommandRequest<Kind>, partOf: string): Promise<Earlier[]>;
}

export class IdTaken extends TidemarkError {
  constructor({ commandId }: CommandRequest) {
    const message = `The command id ${commandId} was already used with other input.`;
    super('COMMAND_ID_REUSED', message, { field: 'commandId' });
  }
}

export function versionConflict(expected: number, actual: number): TidemarkError {
  const message = `Expected version ${expected}, but it is ${actual}.`;
  return new TidemarkError('VERSION_CONFLICT', message, { field: 'expectedVersion' });
}

/** Throws unless the request repeats what is stored under its key. */
export function checkRepeat(
  request: CommandRequest,
  { fingerprint, part }: Pick<Earlier, 'fingerprint' | 'part'>,
): void {
  if (request.options.idSuffices) return;
  const isOtherRequest = part && request.part && part.request !== request.part.request;
  if (isOtherRequest || fingerprint !== request.fingerprint) throw new IdTaken(request);
}
