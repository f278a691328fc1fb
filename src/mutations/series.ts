import type { AnyCommand } from '../model/aggregate.js';
import { streamName } from '../model/names.js';
import { pause } from '../concurrency/retry.js';
import type { Given } from './given.js';
import { Lane } from './lane.js';
import type { Sent } from './receipt.js';
import { hasKeyOfCreate, withOptions, type CommandRequest, type SendOptions } from './request.js';
import type { Sender } from './sender.js';

/**
 * In a repeat, how long a send with no exact match waits, so that concurrent sends can claim their exact matches first.
 */
const SIBLING_WAIT_MS = 500;

export interface SeriesOptions {
  readonly given: Given;
  /** A hash of the caller, their id and what they sent. Omit it where nothing else can use the same ids. */
  readonly request?: string;
  /** Commands for which this returns the same text share a lane, and are numbered together. */
  readonly kindOf: (command: AnyCommand) => string;
  /** The id of the command that is stored after `nth` others of its kind. */
  readonly idOf: (command: AnyCommand, nth: number) => Pick<SendOptions, 'commandId' | 'nth'>;
  /** True for a stream id that a repeat might not come up with again. */
  readonly isLoose?: (streamId: string) => boolean;
  /** The id that Tidemark 0.1 gave these commands, if it differs, and those of them that other fields have replayed. */
  readonly former?: { readonly commandId: string; readonly replayed: Set<string> };
}

/**
 * The commands that one run of a resolver or a handler sends. If it runs again, each command must be matched with the
 * one that was stored the first time. They are therefore numbered within their kind (see `Lane`) and not in overall
 * order, so that concurrent sends keep their ids.
 */
export class Series {
  private readonly lanes = new Map<string, Lane>();
  /** The streams that this run has created, or found that an earlier run had. */
  private readonly created = new Set<string>();
  private siblingWait: Promise<unknown> | undefined;

  constructor(readonly options: SeriesOptions) {}

  async send(request: CommandRequest, sender: Sender): Promise<Sent> {
    const { kindOf, isLoose, given, former } = this.options;
    const { command, streamId } = request;
    const likeness = given.likenessOf(request);
    const replayed = former && (await this.replayFormer(request, sender, former));
    if (replayed) return replayed;

    const scope = command.definition.creates
      ? 'new'
      : !this.hasCreated(request) && isLoose?.(streamId)
        ? 'loose'
        : undefined;
    const kind = scope === 'loose' ? command.aggregate.name : kindOf(command);
    if (!this.lanes.has(kind)) this.lanes.set(kind, new Lane(this, sender, scope));
    const sent = await this.lanes.get(kind)!.send({ request, likeness });
    if (scope === 'new') this.created.add(streamName(command.aggregate.name, sent.receipt.streamId));
    return sent;
  }

  /**
   * Creates are numbered in a lane of their own, so on a stream that this run has created, one id is in use already.
   * The later commands on that stream pass it over.
   */
  isUsedByCreate(request: CommandRequest): boolean {
    return !request.command.definition.creates && this.hasCreated(request) && hasKeyOfCreate(request);
  }

  /** One wait for the whole run, however many of its sends need it. */
  waitForSiblings(): Promise<unknown> {
    return (this.siblingWait ??= pause(SIBLING_WAIT_MS));
  }

  private hasCreated({ command, streamId }: CommandRequest): boolean {
    return this.created.has(streamName(command.aggregate.name, streamId));
  }

  private async replayFormer(
    request: CommandRequest,
    { store }: Sender,
    { commandId, replayed }: NonNullable<SeriesOptions['former']>,
  ): Promise<Sent | undefined> {
    const former = withOptions(request, { commandId });
    const earlier = await store.find(former);
    const name = JSON.stringify([former.command.aggregate.name, former.streamId, former.key]);
    if (!earlier || earlier.part || earlier.fingerprint !== request.fingerprint || replayed.has(name)) return undefined;
    replayed.add(name);
    return earlier.replay(former);
  }
}
