import { LRUCache } from '../data/lru-cache.js';
import type { AnyCommand } from '../model/aggregate.js';
import { Queue } from './queue.js';
import type { Sent } from './receipt.js';
import { prepare, type CommandRequest, type SendOptions } from './request.js';
import type { CommandStore } from './store.js';

/** A queue, and who last had a turn in it. */
export interface Turns {
  readonly queue: Queue;
  last?: object;
}

/** Takes a command to its store, by way of its sender's series and version guard. */
export class Sender {
  private readonly shared = new LRUCache<string, Turns>({ max: 10_000 });

  constructor(readonly store: CommandStore) {}

  async send(command: AnyCommand, options: SendOptions): Promise<Sent> {
    const { series, guard } = options;
    const request = prepare(command, options);
    const send = (ready: CommandRequest): Promise<Sent> => series?.send(ready, this) ?? this.store.carryOut(ready);
    return guard ? guard.send(request, send, this.store) : send(request);
  }

  /** The queue in which concurrent runs of one request take turns, within this process. */
  turnsOf(request: string): Turns {
    if (!this.shared.has(request)) this.shared.set(request, { queue: new Queue() });
    return this.shared.get(request)!;
  }
}
