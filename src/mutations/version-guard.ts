import { TidemarkError } from '../errors.js';
import { streamName } from '../model/names.js';
import { Queue } from './queue.js';
import type { Sent } from './receipt.js';
import { withOptions, type CommandRequest } from './request.js';
import type { CommandStore } from './store.js';

type SendRequest = (request: CommandRequest) => Promise<Sent>;

function isConflict(error: unknown): boolean {
  return error instanceof TidemarkError && error.code === 'VERSION_CONFLICT';
}

/** True if an earlier run of the same request passed the version check and stored a command. */
async function hasBegun(request: CommandRequest, store: CommandStore): Promise<boolean> {
  const partOf = request.options.series?.options.request;
  return partOf !== undefined && (await store.findParts(request, partOf)).some(({ part }) => part?.scope !== 'new');
}

/**
 * A field has one `expectedVersion`, while its resolver may send several commands, each of which moves a stream on. The
 * version is therefore checked once, on the first stream that the resolver names. Later sends wait for that check, and
 * fail with it.
 */
export class VersionGuard {
  private readonly queue = new Queue();
  private stream: string | undefined;
  private hasPassed = false;
  /** The conflict, or the outage that left the version unchecked. */
  private failure: TidemarkError | undefined;

  constructor(private readonly expectedVersion: number) {}

  async send(request: CommandRequest, send: SendRequest, store: CommandStore): Promise<Sent> {
    const { aggregate, definition } = request.command;
    const stream = streamName(aggregate.name, request.streamId);
    if (!definition.creates) this.stream ??= stream;
    const sent = await this.queue.run(async () => {
      if (this.hasPassed) return undefined;
      if (stream === this.stream) return this.check(request, send, store);
      if (this.failure) throw this.failure;
      return undefined;
    });
    return sent ?? send(request);
  }

  private async check(request: CommandRequest, send: SendRequest, store: CommandStore): Promise<Sent> {
    try {
      const sent = await send(withOptions(request, { expectedVersion: this.expectedVersion })).catch(
        async (error: unknown) => {
          if (isConflict(error) && (await hasBegun(request, store))) return send(request);
          throw error;
        },
      );
      this.hasPassed = true;
      return sent;
    } catch (error) {
      this.failure =
        error instanceof TidemarkError && (isConflict(error) || error.extensions.retryable) ? error : undefined;
      throw error;
    }
  }
}
