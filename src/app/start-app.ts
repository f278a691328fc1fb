import type { Tick } from '../consistency/instant.js';
import { once, pause } from '../concurrency/retry.js';
import type { LiveRows } from '../queries/live-rows.js';
import type { Engine } from './engine.js';
import { listen } from './http-server.js';
import { startRuntime, type AppOptions } from './runtime.js';

export interface App {
  /** Such as `http://localhost:4000`. */
  readonly url: string;
  readonly engine: Engine;
  readonly rows: LiveRows;
  stop(): Promise<void>;
}

/** Starts the roles in this process, with an HTTP server of their own. */
export async function startApp(options: AppOptions): Promise<App> {
  const runtime = await startRuntime(options);
  const { engine, rows } = runtime;
  const host = options.development ? '127.0.0.1' : engine.settings.host;
  const server = await listen(runtime, engine.settings.port, host).catch(async (error: unknown) => {
    await runtime.stop();
    throw error;
  });

  const shown = host === undefined || host === '0.0.0.0' || host === '::' ? 'localhost' : host;
  return {
    url: `http://${shown.includes(':') ? `[${shown}]` : shown}:${server.port}`,
    engine,
    rows,
    stop: once(async () => {
      await server.close();
      await runtime.stop();
    }),
  };
}

/** Resolves to true once every projection has all that was acknowledged before the call, or to false after `ms`. */
export async function caughtUp(
  { rows }: App,
  ms: number,
  signal?: AbortSignal,
  models = rows.models,
): Promise<boolean> {
  const deadline = performance.now() + ms;
  let since: Tick | undefined;
  for (; performance.now() < deadline && !signal?.aborted; await pause(20, signal)) {
    since ??= await rows.feed.board.newTick().catch(() => undefined);
    if (models.every((model) => since !== undefined && rows.progress(model).tick > since)) return true;
  }
  return false;
}
