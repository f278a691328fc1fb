import type { System } from '../admin/system.js';
import type { OperationContext, RequestOptions } from '../gateway/operation-context.js';
import type { Actor } from '../model/actor.js';
import { badInput } from '../errors.js';
import { ID_RULE } from '../model/names.js';
import type { Commands } from '../mutations/commands.js';
import type { SendContext } from '../resolvers/send.js';
import { parseDemands } from '../queries/consistency.js';
import type { LiveRows } from '../queries/live-rows.js';
import { Reader } from '../queries/reader.js';
import type { Ask } from '../messaging/requester.js';
import type { OwnContext } from '../resolvers/context.js';
import { Watcher, type Watch } from '../subscriptions/watcher.js';
import type { Engine } from './engine.js';

export class RequestContext implements OwnContext, SendContext, OperationContext {
  readonly read: Reader;
  readonly commands: Commands;
  readonly ask: Ask;
  readonly checkBacklog: (aggregate: string) => void;
  readonly idempotencyKey: string | undefined;
  readonly traceparent: string | undefined;
  private former: Set<string> | undefined;
  private readonly wantsTokens: boolean;

  constructor(
    rows: LiveRows,
    { commands, requester, checkBacklog }: Pick<Engine, 'commands' | 'requester' | 'checkBacklog'>,
    readonly actor: Actor,
    { caller = '', after, wait, idempotencyKey, tokens = false, traceparent }: RequestOptions,
  ) {
    if (idempotencyKey != null && typeof idempotencyKey !== 'string') throw badInput('Idempotency-Key', ID_RULE);
    this.read = new Reader(rows, actor, parseDemands(caller, after, wait));
    this.commands = commands;
    this.ask = requester.ask;
    this.checkBacklog = checkBacklog;
    this.idempotencyKey = idempotencyKey ?? undefined;
    this.traceparent = traceparent;
    this.wantsTokens = tokens;
  }

  get replayedFormer(): Set<string> {
    return (this.former ??= new Set());
  }

  get watch(): Watch {
    return new Watcher(this.read);
  }

  conclude(): ReturnType<OperationContext['conclude']> {
    const { freshness, consistency } = this.read;
    const extensions = freshness.extensions();
    return {
      extensions: this.wantsTokens ? Object.assign(extensions, { tokens: consistency.unsettled() }) : extensions,
      error: consistency.staleRead,
    };
  }
}

/** Only the operators' schema can reach the logs. */
export class AdminContext extends RequestContext {
  constructor(
    readonly system: System,
    ...rest: ConstructorParameters<typeof RequestContext>
  ) {
    super(...rest);
  }
}
