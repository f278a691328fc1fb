import type { Actor } from '../model/actor.js';
import type { AppContext } from '../model/config.js';
import type { Read } from '../queries/reader.js';
import type { Ask } from '../messaging/requester.js';
import type { Watch } from '../subscriptions/watcher.js';

/** What every context has. None of it reaches the log: commands go through `@Send()`. */
export interface OwnContext {
  readonly actor: Actor;
  readonly read: Read;
  readonly watch: Watch;
  readonly ask: Ask;
}

/** What `@Ctx()` gives a resolver, with the fields that the config's `context` adds. */
export interface Context extends OwnContext, AppContext {}
